noinst_LIBRARIES += server/exports/file/libfile.a
server_exports_file_libfile_a_SOURCES = \
	server/exports/file/bsd.c server/exports/file/bsd.h \
	server/exports/file/by_hand.c server/exports/file/by_hand.h \
	server/exports/file/command_line.c \
	server/exports/file/file.c server/exports/file/file.h \
	server/exports/file/line.c server/exports/file/line.h \
	server/exports/file/option_parser.c server/exports/file/option_parser.h \
	server/exports/file/option_values.c server/exports/file/option_values.h \
	server/exports/file/spelling.c server/exports/file/spelling.h \
	server/exports/file/words.c server/exports/file/words.h
