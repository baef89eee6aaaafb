/* For LD_PRELOAD: a disk on which every write takes 5 ms, however many are made at once. */
#include <sys/syscall.h>
#include <unistd.h>

enum {
	DELAY_US = 5000
};

/* With 64-bit offsets, the C library's header gives this the name pwrite64. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t pwrite(int fd, const void *data, size_t length, off_t offset)
{
	usleep(DELAY_US);
	return syscall(SYS_pwrite64, fd, data, length, offset);
}
