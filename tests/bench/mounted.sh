# shellcheck shell=bash
# shardnfs-bench through the kernel's client. For a guest that has the export on /mnt.

# Runs on the host. It copies the programs, because the guest's own mounts may hide the build.
bench_share() {
	cp "$SHARDNFS_BUILD"/{shardnfs-bench,shardnfsd} "$SCRATCH"
}

# bench_rows COLUMNS ARGUMENT...: prints these columns of its CSV, as in "client,transport".
bench_rows() {
	"$SCRATCH/shardnfs-bench" "${@:2}" --file-size 64K --in-flight 2 --csv - |
		awk -F , -v wanted=",$1," '
			NR == 1 { for (i = 1; i <= NF; i++) shown[i] = index(wanted, "," $i ","); next }
			{ for (i = 1; i <= NF; i++) if (shown[i]) printf "%s;", $i; print "" }'
}

bench_through_mounts() {
	local rows
	mkdir /mnt/bench
	rows=$(bench_rows client,workload run --dir /mnt/bench --workload write,read --seconds pass)
	same $'local;write;\nlocal;read;' "$rows"
	rows=$(bench_rows client,nfs-version,size,not_carried sweep --dir /mnt/bench --remount \
		--nfs-version 2,3,4.2 --size 32K --read-ahead 2 --workload read --seconds pass --runs 1)
	same 'kernel;2;32768;"the kernel would make rsize 8192 of it";' "$(head -n 1 <<<"$rows")"
	same $'kernel;3;32768;;\nkernel;4.2;32768;;' "$(tail -n +2 <<<"$rows")"
	same "" "$(ls -A /mnt/bench)"
	same "" "$(find /tmp -name 'shardnfs-bench-*')"
}

bench_in_a_cgroup() {
	local rows
	mount -t cgroup2 cgroup2 /sys/fs/cgroup
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	rows=$(bench_rows memory,not_carried run --memory 64M --scratch /tmp --seconds pass)
	same '67108864;;' "$rows"
	same "" "$(find /sys/fs/cgroup -name 'shardnfs-bench-*')"
}
