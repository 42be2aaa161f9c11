/* Buffers, text, errors, containers, digests, the log and field tables. None does I/O. */
#pragma once

#include "lib/util/base.h"
#include "lib/util/buf.h"
#include "lib/util/crypto.h"
#include "lib/util/error.h"
#include "lib/util/fields.h"
#include "lib/util/heap.h"
#include "lib/util/index.h"
#include "lib/util/json.h"
#include "lib/util/list.h"
#include "lib/util/log.h"
#include "lib/util/message.h"
#include "lib/util/notices.h"
#include "lib/util/rng.h"
#include "lib/util/text.h"
#include "lib/util/usage.h"
#include "lib/util/when.h"
