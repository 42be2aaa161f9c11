/* The operating system, behind one interface for every platform. */
#pragma once

#include "lib/os/file_watcher.h"
#include "lib/os/file_writer.h"
#include "lib/os/fs.h"
#include "lib/os/kernel.h"
#include "lib/os/language.h"
#include "lib/os/platform.h"
#include "lib/os/process_tree.h"
#include "lib/os/socket.h"
#include "lib/os/sysfs.h"
#include "lib/os/work.h"
#include "lib/util/util.h"

#ifdef _WIN32
#include "lib/os/access_windows.h"
#include "lib/os/app_token_windows.h"
#include "lib/os/job_windows.h"
#include "lib/os/windows.h"
#endif
