#include "tests/watch/support/prometheus.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define LOG_PATH "/run/prometheus.log"

enum {
	PROMETHEUS_PORT = 9090
};

pid_t prometheus_start(const char *rules)
{
	int log = open(LOG_PATH, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	must(log);
	local_file("/run/rules.yml", rules ? rules : "", 0644);
	local_file("/run/prometheus.yml",
		   "global: { scrape_interval: 1s, evaluation_interval: 1s }\n"
		   "rule_files: [/run/rules.yml]\n"
		   "scrape_configs:\n"
		   "  - job_name: shardnfs\n"
		   "    static_configs: [{ targets: ['" PAGE_ADDRESS "'] }]\n",
		   0644);

	pid_t prometheus = program_start(
		WORDS("prometheus", "--config.file=/run/prometheus.yml",
		      "--storage.tsdb.path=/run/data",
		      keep_text("--web.listen-address=127.0.0.1:%d", PROMETHEUS_PORT)),
		log, log, 0);

	close(log);
	wait_until(strstr(local_contents(LOG_PATH, NULL), "ready to receive web requests") ||
		   program_has_ended(prometheus));
	require(!program_has_ended(prometheus), "Prometheus did not start: %.2500s",
		local_contents(LOG_PATH, NULL));
	return prometheus;
}

void prometheus_stop(pid_t prometheus)
{
	must(kill(prometheus, SIGKILL));
	program_wait(prometheus);
}

json_t *prometheus_get(const char *path)
{
	return part(keep_json(http_get(PROMETHEUS_PORT, keep_text("/api/v1/%s", path))), "data");
}

json_t *prometheus_query(const char *expression)
{
	size_t length = strlen(expression);
	char *encoded = keep(3 * length + 1);

	for (size_t i = 0; i < length; i++)
		snprintf(encoded + 3 * i, 4, "%%%02x", (unsigned char)expression[i]);
	return part(prometheus_get(keep_text("query?query=%s", encoded)), "result");
}

const char *prometheus_value(json_t *series)
{
	return json_string_value(json_array_get(part(series, "value"), 1));
}
