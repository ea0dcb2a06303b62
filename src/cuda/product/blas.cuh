/* The call into cuBLAS. */
#ifndef TENSOR_CUDA_PRODUCT_BLAS_CUH
#define TENSOR_CUDA_PRODUCT_BLAS_CUH

#include "cuda/memory.cuh"

#include <cublas_v2.h>

/* A batch of column-major matrices, or of their transposes. The strides are in elements. */
struct tensor_cuda_blas_operand {
    void *data;
    cublasOperation_t operation;
    int64_t leading_stride, batch_stride;
};

struct tensor_cuda_blas_product {
    int64_t rows, columns, depth, count;
    double alpha, beta;
    tensor_dtype dtype;
    tensor_cuda_blas_operand out, a, b;
};

/* One handle serves all streams of a device, as each call brings a workspace of its own. */
static struct {
    std::mutex mutex;
    cublasHandle_t handle;
} tensor_cuda_blas[TENSOR_CUDA_MAX_DEVICES];

static std::atomic<bool> tensor_cuda_uses_tf32;

static void tensor_cuda_set_tf32(bool allowed) {
    tensor_cuda_uses_tf32 = allowed;
}

/* What cuBLAS recommends: more from Hopper on. */
static size_t tensor_cuda_blas_workspace_bytes() {
    return (size_t)(tensor_cuda_this_gpu()->major_version >= 9 ? 32 : 4) << 20;
}

static bool tensor_cuda_check_blas(cublasStatus_t status) {
    if (TENSOR_LIKELY(status == CUBLAS_STATUS_SUCCESS)) return true;
    (void)cudaGetLastError();
    return TENSOR_REFUSE(status == CUBLAS_STATUS_ALLOC_FAILED ? TENSOR_ERROR_MEMORY : TENSOR_ERROR_DEVICE,
                         "cuBLAS failed with status %d: %s", (int)status, cublasGetStatusString(status));
}

static cublasStatus_t tensor_cuda_create_blas() {
    auto &blas = tensor_cuda_blas[tensor_cuda_context.device];
    tensor_cuda_lock lock(blas.mutex);
    if (blas.handle) return CUBLAS_STATUS_SUCCESS;
    cublasHandle_t handle = nullptr;
    cublasStatus_t status = cublasCreate(&handle);
    if (status != CUBLAS_STATUS_SUCCESS) return status;
    /* Otherwise it may add up the parts of a long sum in 16 bits. */
    status = cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    if (status == CUBLAS_STATUS_SUCCESS)
        blas.handle = handle;
    else
        (void)cublasDestroy(handle);
    return status;
}

/* For the current device. The handle needs memory, which the cache may have. */
static bool tensor_cuda_open_blas() {
    if (TENSOR_LIKELY(tensor_cuda_create_blas() == CUBLAS_STATUS_SUCCESS)) return true;
    tensor_cuda_empty_caches();
    return tensor_cuda_check_blas(tensor_cuda_create_blas());
}

/* Not while a graph lives, whose kernels may use a handle's memory. */
static void tensor_cuda_close_blas() {
    tensor_cuda_lock lock(tensor_cuda_mutex);
    if (tensor_cuda_reservations) return;
    for (int device = 0; device < tensor_cuda_table->device_count; device++) {
        if (!tensor_cuda_blas[device].handle) continue;
        tensor_cuda_visit visit(device);
        (void)cublasDestroy(tensor_cuda_blas[device].handle);
        tensor_cuda_blas[device].handle = nullptr;
    }
}

static cudaDataType tensor_cuda_blas_type(tensor_dtype dtype) {
    switch (dtype) {
    case TENSOR_FLOAT16: return CUDA_R_16F;
    case TENSOR_BFLOAT16: return CUDA_R_16BF;
    case TENSOR_FLOAT32: return CUDA_R_32F;
    default: return CUDA_R_64F;
    }
}

static cublasComputeType_t tensor_cuda_blas_precision(tensor_dtype dtype) {
    if (dtype == TENSOR_FLOAT64) return CUBLAS_COMPUTE_64F;
    bool has_tf32 = tensor_cuda_this_gpu()->major_version >= 8;
    return dtype == TENSOR_FLOAT32 && has_tf32 && tensor_cuda_uses_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                                        : CUBLAS_COMPUTE_32F;
}

/* After tensor_cuda_open_blas. `out` is not transposed. */
static cublasStatus_t tensor_cuda_call_blas(const tensor_cuda_blas_product &product, void *workspace) {
    const float narrow[2] = {(float)product.alpha, (float)product.beta};
    const void *alpha = product.dtype == TENSOR_FLOAT64 ? (const void *)&product.alpha : &narrow[0];
    const void *beta = product.dtype == TENSOR_FLOAT64 ? (const void *)&product.beta : &narrow[1];
    const tensor_cuda_blas_operand &out = product.out, &a = product.a, &b = product.b;
    cudaDataType type = tensor_cuda_blas_type(product.dtype);
    cublasComputeType_t precision = tensor_cuda_blas_precision(product.dtype);

    auto &blas = tensor_cuda_blas[tensor_cuda_context.device];
    tensor_cuda_lock lock(blas.mutex);
    /* In this order: setting the stream forgets the workspace. */
    cublasStatus_t status = cublasSetStream(blas.handle, tensor_cuda_launch_stream());
    if (!status) status = cublasSetWorkspace(blas.handle, workspace, tensor_cuda_blas_workspace_bytes());
    if (status) return status;
    if (product.count == 1)
        return cublasGemmEx_64(blas.handle, a.operation, b.operation, product.rows, product.columns,
                               product.depth, alpha, a.data, type, a.leading_stride, b.data, type,
                               b.leading_stride, beta, out.data, type, out.leading_stride, precision,
                               CUBLAS_GEMM_DEFAULT);
    return cublasGemmStridedBatchedEx_64(
        blas.handle, a.operation, b.operation, product.rows, product.columns, product.depth, alpha, a.data,
        type, a.leading_stride, a.batch_stride, b.data, type, b.leading_stride, b.batch_stride, beta,
        out.data, type, out.leading_stride, out.batch_stride, product.count, precision, CUBLAS_GEMM_DEFAULT);
}

#endif
