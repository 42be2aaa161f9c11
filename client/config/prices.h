/* prices.csv: prices or carbon intensity over time, as suppliers and spreadsheets save them. */
#pragma once

#include "client/config/config.h"

#define PRICES_FILE "prices.csv"

/* `column` counts from 1; 0 is the only one with numbers. The text is UTF-8. */
bool prices_parse(const char *text, int column, struct prices *, struct error *);
/* After a mistake, those of the last good text. */
void config_read_prices(struct config *, struct settings *);
