/* The client's state machine: its state, the commands that it takes, and the ports and events that
 * join it to the world. */
#pragma once

#include "client/core/client.h"
#include "client/core/command.h"
#include "client/core/rehearsal.h"
