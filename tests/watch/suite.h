#pragma once

#include "tests/watch/support/watch.h"

/* Each file's tests. */
void add_counter_tests(TCase *tests);
void add_form_tests(TCase *tests);
void add_nfs4_tests(TCase *tests);
void add_command_tests(TCase *tests);
void add_setting_tests(TCase *tests);
void add_settings_file_tests(TCase *tests);
void add_admin_client_tests(TCase *tests);
void add_client_list_tests(TCase *tests);
void add_files_tests(TCase *tests);
void add_trace_tests(TCase *tests);
