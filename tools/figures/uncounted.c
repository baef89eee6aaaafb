/*
 * Linked in place of the files that count calls, to build a daemon that shows what counting costs.
 * The counters of the locks and the thread pool stay: they are updated under a lock that is held
 * anyway.
 */
#include "server/base/counters.h"
#include "server/rpc/meter.h"

void counter_add(enum counter counter)
{
	(void)counter;
}

uint64_t counter_read(enum counter counter)
{
	(void)counter;
	return 0;
}

void meter_arrival(struct rpc_call *call, size_t length)
{
	(void)call;
	(void)length;
}

void meter_start(struct rpc_call *call)
{
	(void)call;
}

void meter_finish(const struct rpc_call *call)
{
	(void)call;
}

void meter_add(struct meter *meters, uint32_t number, uint64_t running_ns, bool failed)
{
	(void)meters;
	(void)number;
	(void)running_ns;
	(void)failed;
}

struct meter *meter_new(uint32_t count)
{
	(void)count;
	return NULL;
}

struct procedure_stats meter_read(const struct meter *meters, uint32_t number)
{
	(void)meters;
	(void)number;
	return (struct procedure_stats){ 0 };
}
