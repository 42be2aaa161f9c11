#include "client/model/model.h"

void version_tuning_free(struct version_tuning *version)
{
    LIST_EACH (tuning, &version->kinds, struct tuning, link) {
        free(tuning->device);
        free(tuning->identity);
        free(tuning);
    }
    free(version->of_device);
    free(version->shares);
}

void topology_free(struct topology *topology)
{
    for (size_t i = 0; i < topology->card_count; i++)
        free(topology->cards[i].pci_address);
    free(topology->cards);
    free(topology->processors);
    *topology = (struct topology){ 0 };
}
