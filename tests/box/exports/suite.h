#pragma once

#include "tests/support/box/box.h"

void add_caller_tests(TCase *tests);
void add_file_tests(TCase *tests);
void add_link_tests(TCase *tests);
void add_refusal_tests(TCase *tests);
void add_reload_tests(TCase *tests);
