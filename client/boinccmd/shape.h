/* Prints replies as typed JSON. A shape lists the members of a record, so that each is printed even
 * if the daemon left it out. An absent text is "", a flag false, a list empty, and anything else
 * null. */
#pragma once

#include "lib/xml/xml.h"

enum member_kind {
    MEMBER_TEXT,
    MEMBER_INT,
    MEMBER_REAL,
    MEMBER_FLAG,
    MEMBER_OBJECT,
    MEMBER_LIST,    /* of each child called `element`; with no shape, of their texts */
    MEMBER_PLUCK,   /* a list of one text from each child */
    MEMBER_WITHIN,  /* the shape's members, from that child, join this object */
    MEMBER_OWNER,   /* the URL of the last project before the record */
    MEMBER_OUTCOME, /* task_outcome_text */
};

/* A shape ends with a zeroed row. */
struct member {
    const char *element;
    enum member_kind kind;
    const char *name; /* in JSON */
    const struct member *shape;
};

void shape_write(const struct member *shape, const char *name, const struct xml_node *record,
                 struct buf *);
void shape_write_number(const char *name, const char *text, bool real, struct buf *);

extern const struct member state_shape[], tasks_shape[], projects_shape[], urls_shape[];
extern const struct member simple_shape[], transfers_shape[], old_tasks_shape[], disk_shape[];
extern const struct member traffic_shape[], messages_shape[], count_shape[], notices_shape[];
extern const struct member modes_shape[], version_shape[], proxy_shape[], manager_shape[];
extern const struct member app_config_shape[], project_config_shape[], account_shape[];
extern const struct member host_shape[], status_shape[], why_shape[], history_shape[];
extern const struct member remote_control_shape[], added_host_shape[], hosts_shape[];
extern const struct member monitor_shape[], tuning_shape[];
extern const struct member task_info_shape[];
