/* Each block starts out as NaN and ends at a guard page. */
#include "driver.h"

#include <sys/mman.h>

enum { PAGE = 4096 };

typedef struct block {
    struct block *next;
    char *pages;
    size_t page_bytes;
    char *start;
    ze_memory_type_t type;
} block;

static block *blocks;

static size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

void set_device_memory_accessible(bool accessible) {
    for (const block *b = blocks; b; b = b->next)
        if (b->type == ZE_MEMORY_TYPE_DEVICE)
            mprotect(b->pages, b->page_bytes, accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
}

static bool has_room_for(size_t bytes) {
    const char *limit = getenv("ZE_TEST_MEMORY_LIMIT");
    for (const block *b = blocks; b; b = b->next)
        bytes += b->type == ZE_MEMORY_TYPE_DEVICE ? b->page_bytes : 0;
    return !limit || bytes <= strtoull(limit, NULL, 10);
}

static ze_result_t allocate(ze_memory_type_t type, size_t bytes, size_t alignment, void **memory) {
    if (bytes == 0 || bytes > runtime.largest_allocation)
        return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
    bytes = round_up(bytes, alignment > 64 ? alignment : 64);
    const size_t page_bytes = round_up(bytes, PAGE);
    if (type == ZE_MEMORY_TYPE_DEVICE && !has_room_for(page_bytes))
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    char *pages = mmap(NULL, page_bytes + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    mprotect(pages, page_bytes, PROT_READ | PROT_WRITE);
    memset(pages, 0xff, page_bytes);
    block *added = allocate_or_abort(sizeof *added);
    *added = (block){blocks, pages, page_bytes, pages + page_bytes - bytes, type};
    blocks = added;
    if (type == ZE_MEMORY_TYPE_DEVICE)
        mprotect(pages, page_bytes, PROT_NONE);
    *memory = added->start;
    return OK;
}

static ze_result_t allocate_on_device(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *request,
                                      size_t bytes, size_t alignment, ze_device_handle_t device,
                                      void **memory) {
    return allocate(ZE_MEMORY_TYPE_DEVICE, bytes, alignment, memory);
}

static ze_result_t allocate_on_host(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *request,
                                    size_t bytes, size_t alignment, void **memory) {
    return allocate(ZE_MEMORY_TYPE_HOST, bytes, alignment, memory);
}

/* The addresses stay reserved, so a command that is still queued faults instead of hitting a new block. A fresh
 * mapping merges with its neighbours, and a process may have only so many. */
static ze_result_t release(ze_context_handle_t context, void *memory) {
    for (block **link = &blocks; *link; link = &(*link)->next) {
        block *found = *link;
        if (found->start != memory)
            continue;
        *link = found->next;
        if (mmap(found->pages, found->page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED)
            abort();
        free(found);
        return OK;
    }
    return ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

static const block *block_holding(const void *address) {
    const block *b = blocks;
    while (b && (uintptr_t)address - (uintptr_t)b->pages >= b->page_bytes)
        b = b->next;
    return b;
}

static ze_result_t get_range(ze_context_handle_t context, const void *address, void **start, size_t *bytes) {
    const block *b = block_holding(address);
    if (!b)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    *start = b->start;
    *bytes = (size_t)(b->pages + b->page_bytes - b->start);
    return OK;
}

static ze_result_t locate(ze_context_handle_t context, const void *address,
                          ze_memory_allocation_properties_t *properties, ze_device_handle_t *device) {
    const block *b = block_holding(address);
    properties->type = b ? b->type : ZE_MEMORY_TYPE_UNKNOWN;
    if (device)
        *device = properties->type == ZE_MEMORY_TYPE_DEVICE ? the_device() : NULL;
    return OK;
}

ze_result_t zeGetMemProcAddrTable(ze_api_version_t version, ze_mem_dditable_t *pDdiTable) {
    pDdiTable->pfnAllocDevice = allocate_on_device;
    pDdiTable->pfnAllocHost = allocate_on_host;
    pDdiTable->pfnFree = release;
    pDdiTable->pfnGetAllocProperties = locate;
    pDdiTable->pfnGetAddressRange = get_range;
    return OK;
}
