# Prometheus alert rules for shardnfsd. List this file under rule_files in prometheus.yml.
# The first rule needs the scrape job to be named "shardnfs".
groups:
  - name: shardnfs
    rules:
      - alert: ShardnfsDown
        expr: up{job="shardnfs"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: shardnfsd on {{ $labels.instance }} does not answer
          description: See `systemctl status shardnfs` and `journalctl -u shardnfs`.

      # The minute leaves time for a disk to spin up.
      - alert: ShardnfsDiskHung
        expr: shardnfs_disks_silent_seconds > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The disk at {{ $labels.disk }} on {{ $labels.instance }} is not answering
          description: Its clients wait, and other disks are served. Check dmesg.

      - alert: ShardnfsDiskAbsent
        expr: shardnfs_disks_absent == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The disk at {{ $labels.disk }} on {{ $labels.instance }} is not mounted
          description: >-
            Its clients wait. Mount it, or if it is gone for good, run
            `shardnfsctl forget MOUNT-POINT`.

      # Either limit alone would be wrong for a very small disk, or for a very large one.
      - alert: ShardnfsStateDiskFull
        expr: >-
          (shardnfs_state_disk_available_bytes < 256 * 1024 * 1024
            and shardnfs_state_disk_available_bytes < 0.1 * shardnfs_state_disk_size_bytes)
          or (shardnfs_state_disk_available_inodes < 1000
            and shardnfs_state_disk_available_inodes < 0.1 * shardnfs_state_disk_inodes)
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The state directory's disk on {{ $labels.instance }} is full, or nearly so
          description: >-
            Free some space or inodes there, but remove nothing from the state directory.
            On a full disk, new exports cannot be served and new clients may be refused locks.

      - alert: ShardnfsStateDiskHung
        expr: shardnfs_state_disk_age_seconds > 5
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The state directory's disk on {{ $labels.instance }} is not answering
          description: That can hold up the changes on every export. Check dmesg.

      # Over UDP every eviction is early, so this also asks how long a reply is kept.
      - alert: ShardnfsEarlyEvictions
        expr: >-
          shardnfs_drc_entries / rate(shardnfs_drc_misses_total[5m]) < 120
          and rate(shardnfs_drc_early_evictions_total[5m]) > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: The duplicate-request cache on {{ $labels.instance }} is too small
          description: >-
            It keeps a reply for about {{ $value | humanizeDuration }}, and a retry that comes later
            runs twice. `shardnfsctl advise` suggests a value for drc-max-bytes.

      # Locks are mostly lost at a start, before the first scrape, where increase() can miss them.
      - alert: ShardnfsLocksLost
        expr: >-
          increase(shardnfs_recovery_lost_locks_total[1h]) > 0
          or (shardnfs_recovery_lost_locks_total > 0
            and shardnfs_process_uptime_seconds_total < 3600)
        labels:
          severity: warning
        annotations:
          summary: Clients of {{ $labels.instance }} have lost locks in a restart
          description: The daemon's log names the clients and the files.

      - alert: ShardnfsLiveStateNotSaved
        expr: shardnfs_recovery_saving == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: shardnfsd on {{ $labels.instance }} is not saving its live state
          description: >-
            After its next restart, clients will have to reclaim their locks and open files in a
            grace period. The daemon's log has the cause. Remove that, and restart the daemon.

      # A standby that has lost its mount still runs, so ShardnfsDown does not tell of it.
      - alert: ShardnfsStandbyAlone
        expr: >-
          shardnfs_failover_peer == 0 and shardnfs_failover_shared == 1
          and ignoring(role) shardnfs_failover_role{role="standby"}
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The standby on {{ $labels.instance }} sees no active daemon, and cannot take over
          description: Its log has the cause. Its filesystem may have to be mounted again.

      - alert: ShardnfsCertificateExpiring
        expr: (shardnfs_tls_expiry_seconds > 0) - time() < 30 * 24 * 3600
        labels:
          severity: warning
        annotations:
          summary: A TLS certificate of {{ $labels.instance }} expires within 30 days, or has expired
          description: >-
            `shardnfsd --check` names it. `shardnfsctl tls init` renews those that it has made,
            and the daemon needs no restart.
