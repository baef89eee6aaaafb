# Where systemd and bash-completion look, under /usr/local as under /usr.
systemdunitdir = $(prefix)/lib/systemd/system
generatordir = $(systemdunitdir)-generators
completiondir = $(datadir)/bash-completion/completions

monitoringdir = $(pkgdatadir)/monitoring
dist_monitoring_DATA = \
	tools/packaging/monitoring/alerts.yml \
	tools/packaging/monitoring/dashboard.json

dist_pkgdata_DATA = tools/packaging/keepalived.conf

# A completion is found by its program's name.
COMPLETED = $(sbin_PROGRAMS) $(bin_PROGRAMS)

# The unit is written here, since "make install" may be given another prefix than "make".
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(systemdunitdir)' '$(DESTDIR)$(generatordir)' \
		'$(DESTDIR)$(completiondir)'
	sed 's|[@]sbindir[@]|$(sbindir)|' $(srcdir)/tools/packaging/shardnfs.service.in \
		>'$(DESTDIR)$(systemdunitdir)/shardnfs.service'
	chmod 644 '$(DESTDIR)$(systemdunitdir)/shardnfs.service'
	sed 's|[@]sbindir[@]|$(sbindir)|' $(srcdir)/tools/packaging/generator.in \
		>'$(DESTDIR)$(generatordir)/shardnfs-generator'
	chmod 755 '$(DESTDIR)$(generatordir)/shardnfs-generator'
	for program in $(COMPLETED); do \
		$(INSTALL_DATA) $(srcdir)/tools/packaging/completion.bash \
			'$(DESTDIR)$(completiondir)'/$$program || exit; \
	done

uninstall-local:
	rm -f '$(DESTDIR)$(systemdunitdir)/shardnfs.service' \
		'$(DESTDIR)$(generatordir)/shardnfs-generator'
	for program in $(COMPLETED); do rm -f '$(DESTDIR)$(completiondir)'/$$program; done

EXTRA_DIST += \
	tools/packaging/as-nfs-server \
	tools/packaging/build-deb \
	tools/packaging/completion.bash \
	tools/packaging/container \
	tools/packaging/debian \
	tools/packaging/generator.in \
	tools/packaging/shardnfs.service.in
