/* For LD_PRELOAD: a disk on which every write takes 5 ms, however many are made at once. */
#include <sys/uio.h>
#include <unistd.h>

enum {
	DELAY_US = 5000
};

/* With 64-bit offsets, the C library's header gives this the name pwrite64. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t pwrite(int fd, const void *data, size_t length, off_t offset)
{
	usleep(DELAY_US);
	/* Not syscall(), which needs a 64-bit offset split up differently on each 32-bit CPU. */
	return pwritev(fd, &(struct iovec){ (void *)data, length }, 1, offset);
}
