/* The stand-in for cuBLAS. It refuses what cuBLAS documents as refused, and faults on what that leaves
 * undefined. */
#include "cublas_v2.h"
#include "machine.h"
#include "narrow_float.h"

using namespace emulator;

struct cublasContext {
    int device = current_device;
    cudaStream_t stream = nullptr;
    bool allows_tf32 = false;
    void *workspace = nullptr;
    size_t workspace_bytes = 0;
};

namespace {

struct matrix {
    const void *data;
    cudaDataType type;
    bool is_transposed;
    int64_t rows, columns; /* as it takes part in the product */
    int64_t leading, stride;

    size_t element_bytes() const {
        return type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2;
    }
    bool is_valid() const {
        return leading >= max(is_transposed ? columns : rows, 1) && (uintptr_t)data % element_bytes() == 0;
    }
    char *at(int64_t item, int64_t row, int64_t column) const {
        int64_t offset = item * stride + (is_transposed ? row * leading + column : column * leading + row);
        return (char *)const_cast<void *>(data) + offset * (int64_t)element_bytes();
    }
    void require(int64_t item, const char *name) const {
        require_device_bytes(at(item, 0, 0),
                             at(item, rows - 1, columns - 1) - at(item, 0, 0) + element_bytes(), name);
    }
    double load(const char *element) const {
        if (type == CUDA_R_64F) return *(const double *)element;
        if (type == CUDA_R_32F) return *(const float *)element;
        return widen(*(const uint16_t *)element, type == CUDA_R_16F ? 10 : 7);
    }
    void store(char *element, double value) const {
        if (type == CUDA_R_64F) *(double *)element = value;
        if (type == CUDA_R_32F) *(float *)element = (float)value;
        if (element_bytes() == 2) *(uint16_t *)element = narrow((float)value, type == CUDA_R_16F ? 10 : 7);
    }
};

struct product {
    matrix a, b, c;
    double alpha, beta;
    int64_t batch;
    bool is_tf32;
    void *workspace;
    size_t workspace_bytes;

    /* The rows of `a`, or the columns of `b`, one after another. TF32 keeps ten bits of the fraction. */
    std::vector<double> lines_of(const matrix &source, int64_t item) const {
        std::vector<double> lines((size_t)(source.rows * source.columns));
        if (!lines.empty()) source.require(item, "a factor of cuBLAS's product");
        for (int64_t row = 0; row < source.rows; row++)
            for (int64_t column = 0; column < source.columns; column++) {
                double value = source.load(source.at(item, row, column));
                if (is_tf32) value = with_bits<float>(with_bits<uint32_t>((float)value) & ~0x1fffU);
                lines[&source == &a ? row * source.columns + column : column * source.rows + row] = value;
            }
        return lines;
    }

    void multiply(int64_t item) const {
        std::vector<double> rows = lines_of(a, item);
        std::vector<double> columns = lines_of(b, item);
        int64_t depth = alpha == 0 ? 0 : a.columns;
        c.require(item, "the result of cuBLAS's product");
        for (int64_t column = 0; column < c.columns; column++)
            for (int64_t row = 0; row < c.rows; row++) {
                double sum = 0;
                for (int64_t step = 0; step < depth; step++)
                    sum += rows[row * depth + step] * columns[column * depth + step];
                char *element = c.at(item, row, column);
                c.store(element, alpha * sum + (beta == 0 ? 0 : beta * c.load(element)));
            }
    }

    void operator()() const {
        require_device_bytes(workspace, workspace_bytes, "cuBLAS's workspace");
        if (workspace) memset(workspace, garbage, min(workspace_bytes, size_t(4096)));
        for (int64_t item = 0; item < batch; item++)
            multiply(item);
    }
};

bool is_supported(cudaDataType a, cudaDataType b, cudaDataType c, cublasComputeType_t compute) {
    if (a != b) return false;
    if (compute == CUBLAS_COMPUTE_64F) return a == CUDA_R_64F && c == a;
    if (compute == CUBLAS_COMPUTE_32F_FAST_TF32) return a == CUDA_R_32F && c == a;
    return a != CUDA_R_64F && (c == a || c == CUDA_R_32F);
}

double factor_at(const void *factor, cublasComputeType_t compute) {
    return compute == CUBLAS_COMPUTE_64F ? *(const double *)factor : *(const float *)factor;
}

} // namespace

const char *cublasGetStatusString(cublasStatus_t status) {
    switch (status) {
    case CUBLAS_STATUS_SUCCESS: return "success";
    case CUBLAS_STATUS_ALLOC_FAILED: return "the resource allocation failed";
    case CUBLAS_STATUS_INVALID_VALUE: return "an unsupported value or parameter was passed";
    case CUBLAS_STATUS_NOT_SUPPORTED: return "the requested functionality is not supported";
    default: return "the library failed";
    }
}

/* It allocates, and so is as unsafe during a capture as cudaMalloc. */
cublasStatus_t cublasCreate(cublasHandle_t *handle) {
    if (call(check_unsafe_call) != cudaSuccess) return CUBLAS_STATUS_NOT_INITIALIZED;
    *handle = new cublasContext();
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    delete handle;
    return cudaDeviceSynchronize() == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    handle->stream = stream;
    return cublasSetWorkspace(handle, nullptr, 0);
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t bytes) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    if ((uintptr_t)workspace % 256) return CUBLAS_STATUS_INVALID_VALUE;
    handle->workspace = workspace;
    handle->workspace_bytes = bytes;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    handle->allows_tf32 =
        (mode & ~CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) == CUBLAS_TF32_TENSOR_OP_MATH;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t handle, cublasOperation_t a_operation, cublasOperation_t b_operation, int64_t rows,
    int64_t columns, int64_t depth, const void *alpha, const void *a, cudaDataType a_type, int64_t a_leading,
    long long a_stride, const void *b, cudaDataType b_type, int64_t b_leading, long long b_stride,
    const void *beta, void *c, cudaDataType c_type, int64_t c_leading, long long c_stride, int64_t batch,
    cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
    if (!handle) return CUBLAS_STATUS_NOT_INITIALIZED;
    if (handle->device != current_device) fault("a cuBLAS handle is used on another device than its own");
    if (rows < 0 || columns < 0 || depth < 0 || batch < 0 || !alpha || !beta)
        return CUBLAS_STATUS_INVALID_VALUE;
    product task = {{a, a_type, a_operation == CUBLAS_OP_T, rows, depth, a_leading, a_stride},
                    {b, b_type, b_operation == CUBLAS_OP_T, depth, columns, b_leading, b_stride},
                    {c, c_type, false, rows, columns, c_leading, c_stride},
                    factor_at(alpha, compute),
                    factor_at(beta, compute),
                    batch,
                    a_type == CUDA_R_32F && (handle->allows_tf32 || compute == CUBLAS_COMPUTE_32F_FAST_TF32),
                    handle->workspace,
                    handle->workspace_bytes};
    if (!task.a.is_valid() || !task.b.is_valid() || !task.c.is_valid()) return CUBLAS_STATUS_INVALID_VALUE;
    if (!is_supported(a_type, b_type, c_type, compute)) return CUBLAS_STATUS_NOT_SUPPORTED;
    if (a_type == CUDA_R_16BF && handle->device == oldest_device) return CUBLAS_STATUS_NOT_SUPPORTED;
    if (rows == 0 || columns == 0 || batch == 0) return CUBLAS_STATUS_SUCCESS;
    if (batch > 1 && llabs(c_stride) < rows) fault("the results of cuBLAS's batch overlap");
    return launch_routine(handle->stream, task) == cudaSuccess ? CUBLAS_STATUS_SUCCESS
                                                               : CUBLAS_STATUS_EXECUTION_FAILED;
}

cublasStatus_t cublasGemmEx_64(cublasHandle_t handle, cublasOperation_t a_operation,
                               cublasOperation_t b_operation, int64_t rows, int64_t columns, int64_t depth,
                               const void *alpha, const void *a, cudaDataType a_type, int64_t a_leading,
                               const void *b, cudaDataType b_type, int64_t b_leading, const void *beta,
                               void *c, cudaDataType c_type, int64_t c_leading, cublasComputeType_t compute,
                               cublasGemmAlgo_t algorithm) {
    return cublasGemmStridedBatchedEx_64(handle, a_operation, b_operation, rows, columns, depth, alpha, a,
                                         a_type, a_leading, 0, b, b_type, b_leading, 0, beta, c, c_type,
                                         c_leading, 0, 1, compute, algorithm);
}
