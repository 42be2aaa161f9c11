/* Looks into a tree that has been read. Nothing here needs libxml2. */
#include "lib/text.h"
#include "lib/xml_read.h"

bool xml_is(const struct xml_node *node, const char *name)
{
    return *node->name == *name && strcmp(node->name, name) == 0;
}

const struct xml_node *xml_child(const struct xml_node *parent, const char *name)
{
    XML_EACH (node, parent)
        if (xml_is(node, name))
            return node;
    return NULL;
}

const char *xml_child_text(const struct xml_node *parent, const char *name)
{
    const struct xml_node *node = xml_child(parent, name);
    return node ? node->text : "";
}

bool xml_child_flag(const struct xml_node *parent, const char *name)
{
    const struct xml_node *node = xml_child(parent, name);
    bool value = false;
    return node && (!*node->text || (text_to_bool(node->text, &value) && value));
}
