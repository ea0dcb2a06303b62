/* Orders a graph by a depth-first search that keeps its stack in the visits, so any depth will do. */
#include "autograd/schedule.h"

/* Both fit a small block, and serve a small graph whole. */
#define TENSOR_FIRST_TABLE_SLOTS 64
#define TENSOR_FIRST_VISIT_BYTES 1536

static tensor_visit **tensor_schedule_slot(const tensor_schedule *schedule, const tensor_node *node) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15u;
    size_t slot = (size_t)((uintptr_t)node * golden_ratio >> 32);
    for (;; slot++) {
        tensor_visit **entry = &schedule->table[slot & (schedule->capacity - 1)];
        if (!*entry || (*entry)->node == node) return entry;
    }
}

tensor_visit *tensor_schedule_find(const tensor_schedule *schedule, const tensor_node *node) {
    return node && schedule->table ? *tensor_schedule_slot(schedule, node) : NULL;
}

static bool tensor_schedule_grow(tensor_schedule *schedule) {
    tensor_schedule old = *schedule;
    size_t capacity = old.capacity ? 4 * old.capacity : TENSOR_FIRST_TABLE_SLOTS;
    tensor_visit **table = (tensor_visit **)tensor_scratch((int64_t)capacity, sizeof(tensor_visit *));
    if (!table) return false;
    memset(table, 0, capacity * sizeof(tensor_visit *));
    schedule->table = table;
    schedule->capacity = capacity;
    for (size_t slot = 0; slot < old.capacity; slot++)
        if (old.table[slot]) *tensor_schedule_slot(schedule, old.table[slot]->node) = old.table[slot];
    return true;
}

static tensor_visit *tensor_new_visit(tensor_schedule *schedule, tensor_node *node, tensor_visit *from) {
    if (2 * schedule->count >= schedule->capacity && !tensor_schedule_grow(schedule)) return NULL;
    size_t bytes = sizeof(tensor_visit) + (size_t)node->output_count * sizeof(tensor_t *);
    if (bytes > schedule->spare_bytes) {
        schedule->spare_bytes = TENSOR_FIRST_VISIT_BYTES + bytes + schedule->count * sizeof(tensor_visit);
        schedule->spare = (char *)tensor_scratch((int64_t)schedule->spare_bytes, 1);
        if (!schedule->spare) return NULL;
    }
    tensor_visit *visit = (tensor_visit *)memset(schedule->spare, 0, bytes);
    schedule->spare += bytes;
    schedule->spare_bytes -= bytes;
    visit->node = node;
    visit->next = from;
    visit->grads = (tensor_t **)(visit + 1);
    *tensor_schedule_slot(schedule, node) = visit;
    schedule->count++;
    return visit;
}

bool tensor_schedule_add(tensor_schedule *schedule, tensor_node *root) {
    if (tensor_schedule_find(schedule, root)) return true;
    tensor_visit *visit = tensor_new_visit(schedule, root, NULL);
    while (visit) {
        if (visit->explored < visit->node->input_count) {
            tensor_node *input = visit->node->inputs[visit->explored++].node;
            if (input && !tensor_schedule_find(schedule, input))
                visit = tensor_new_visit(schedule, input, visit);
            continue;
        }
        tensor_visit *from = visit->next;
        visit->next = schedule->first;
        schedule->first = visit;
        if (!from) return true;
        visit = from;
    }
    return false;
}

static void tensor_schedule_reverse(tensor_schedule *schedule) {
    tensor_visit *rest = schedule->first;
    schedule->first = NULL;
    while (rest) {
        tensor_visit *visit = rest;
        rest = visit->next;
        visit->next = schedule->first;
        schedule->first = visit;
    }
}

void tensor_schedule_prune(tensor_schedule *schedule) {
    tensor_schedule_reverse(schedule);
    for (tensor_visit *visit = schedule->first; visit; visit = visit->next) {
        for (int input = 0; input < visit->node->input_count && !visit->runs; input++) {
            const tensor_visit *source = tensor_schedule_find(schedule, visit->node->inputs[input].node);
            visit->runs = source && (source->runs || source->is_wanted);
        }
    }
    tensor_schedule_reverse(schedule);
}
