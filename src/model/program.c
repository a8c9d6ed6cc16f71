#include "model/program.h"

#include "core/error.h"

#include <stdlib.h>

/* Appends the needed nodes of one kind, noting where each went. */
static void append_nodes(program *p, const graph *g, const bool *needed, bool per_point, int32_t *positions) {
    for (node_id id = 0; id < g->count; id++) {
        const graph_node *node = &g->nodes[id];
        if (!needed[id] || node->varies_by_point != per_point)
            continue;
        positions[id] = p->count;
        instruction *next = &p->code[p->count++];
        *next =
            (instruction){.op = node->op, .constant = node->constant, .index = node->index, .slot = NO_SLOT};
        for (int k = 0; k < MAX_OPERANDS; k++)
            next->operands[k] = positions[node->operands[k]];
    }
}

static bool schedule(program *p, const graph *g, node_id residual, const factored *columns) {
    const int n = p->parameter_count;
    bool *needed = calloc((size_t)g->count, sizeof *needed);
    int32_t *positions = calloc((size_t)g->count, sizeof *positions);
    p->code = calloc((size_t)g->count, sizeof *p->code);
    const bool ready = needed && positions && p->code;
    if (ready) {
        needed[NODE_ZERO] = needed[residual] = true;
        for (int j = 0; j < n; j++)
            needed[columns[j].factor] = needed[columns[j].part] = true;
        optgpu_graph_mark_operands(g, needed);
        append_nodes(p, g, needed, false, positions);
        p->hoisted_count = p->count;
        append_nodes(p, g, needed, true, positions);
        for (int j = 0; j < n; j++) {
            p->row[j] = positions[columns[j].part];
            p->factors[j] = positions[columns[j].factor];
        }
        p->row[n] = positions[residual];
    }
    free(needed);
    free(positions);
    return ready;
}

static bool assign_slots(program *p) {
    int *last_use = calloc(2 * (size_t)p->count, sizeof *last_use);
    if (!last_use)
        return false;
    int *idle_slots = last_use + p->count;
    int idle_count = 0;
    for (int at = p->hoisted_count; at < p->count; at++)
        for (int k = 0; k < MAX_OPERANDS; k++)
            last_use[p->code[at].operands[k]] = at;
    for (int j = 0; j <= p->parameter_count; j++)
        last_use[p->row[j]] = p->count;

    for (int at = p->hoisted_count; at < p->count; at++) {
        instruction *current = &p->code[at];
        for (int k = 0; k < MAX_OPERANDS; k++) {
            const int operand = current->operands[k];
            if (last_use[operand] == at && p->code[operand].slot != NO_SLOT) {
                idle_slots[idle_count++] = p->code[operand].slot;
                last_use[operand] = 0;
            }
        }
        if (current->op != OP_INPUT)
            current->slot = idle_count > 0 ? idle_slots[--idle_count] : p->slot_count++;
    }
    free(last_use);
    return true;
}

optgpu_status optgpu_program_build(program *p, const optgpu_model *model, optgpu_type type,
                                   derivative_form form, bool weighted) {
    const size_t n = (size_t)model->parameter_count;
    *p = (program){.type = type,
                   .parameter_count = model->parameter_count,
                   .input_count = model->variable_count + (weighted ? 2 : 1),
                   .row = calloc(n + 1, sizeof *p->row),
                   .factors = calloc(n + 1, sizeof *p->factors)};
    graph g = {0};
    node_id residual = NODE_ZERO;
    factored *columns = calloc(n + 1, sizeof *columns);
    const bool built = p->row && p->factors && columns && optgpu_graph_init(&g) &&
                       optgpu_derive(model, form, weighted, &g, &residual, columns) &&
                       schedule(p, &g, residual, columns) && assign_slots(p);
    free(columns);
    optgpu_graph_release(&g);
    if (built)
        return OPTGPU_OK;
    optgpu_program_release(p);
    return FAIL_NO_MEMORY("the formula's derivatives");
}

void optgpu_program_release(program *p) {
    free(p->code);
    free(p->row);
    free(p->factors);
    *p = (program){0};
}
