/*
 * What reading the certificates or the keytab has found, in lines for a person. Start with zeros.
 */
#pragma once

#include "server/base/text.h"

struct key_report {
	struct text_list facts;
	struct text_list warnings;
	struct text_list errors;
};
