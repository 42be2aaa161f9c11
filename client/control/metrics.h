/* The daemon's state in Prometheus's text format. docs/monitoring.md lists the metrics. */
#pragma once

#include "client/monitor/monitor.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

void metrics_write(const struct client *, const struct monitor *, struct buf *);
