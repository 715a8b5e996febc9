//! Stands in for `libcuda.so.1`. The crate `zluda_rt_compute` implements the functions.

use zluda_rt_forward::export;

/// Tells the GPU device that this is not NVIDIA's driver.
#[unsafe(no_mangle)]
extern "C" fn zluda_rt_stands_in() {}

export! {
    cuInit cuDriverGetVersion cuGetErrorName cuGetErrorString cuDeviceGetCount cuDeviceGet
    cuDeviceGetName cuDeviceTotalMem_v2 cuDeviceGetAttribute cuDeviceComputeCapability
    cuDevicePrimaryCtxRetain cuDevicePrimaryCtxRelease cuDevicePrimaryCtxRelease_v2
    cuDevicePrimaryCtxReset cuDevicePrimaryCtxReset_v2 cuCtxCreate_v2 cuCtxDestroy_v2
    cuCtxPushCurrent_v2 cuCtxPopCurrent_v2 cuCtxSetCurrent cuCtxGetCurrent cuCtxGetDevice
    cuCtxSynchronize cuStreamCreate cuStreamDestroy_v2 cuStreamSynchronize cuStreamQuery
    cuStreamWaitEvent cuEventCreate cuEventDestroy_v2 cuEventRecord cuEventSynchronize cuEventQuery
    cuEventElapsedTime cuMemGetInfo_v2 cuMemAlloc_v2 cuMemAllocManaged cuMemAllocHost_v2
    cuMemHostAlloc cuMemAllocPitch_v2 cuMemHostGetDevicePointer_v2 cuMemFree_v2 cuMemFreeHost
    cuMemcpy cuMemcpyHtoD_v2 cuMemcpyDtoH_v2 cuMemcpyDtoD_v2 cuMemcpyAsync cuMemcpyHtoDAsync_v2
    cuMemcpyDtoHAsync_v2 cuMemcpyDtoDAsync_v2 cuMemcpyHtoA_v2 cuMemcpyAtoH_v2 cuMemcpy2D_v2
    cuMemcpy2DUnaligned_v2 cuMemcpy2DAsync_v2 cuMemcpy3D_v2 cuMemcpy3DAsync_v2 cuMemsetD8_v2
    cuMemsetD16_v2 cuMemsetD32_v2 cuMemsetD8Async cuMemsetD32Async cuModuleLoad cuModuleLoadData
    cuModuleLoadFatBinary cuModuleLoadDataEx cuModuleUnload cuModuleGetFunction cuModuleGetGlobal_v2
    cuModuleGetTexRef cuModuleGetSurfRef cuFuncGetAttribute cuFuncSetCacheConfig cuLaunchKernel
    cuArrayCreate_v2 cuArray3DCreate_v2 cuArrayGetDescriptor_v2 cuArray3DGetDescriptor_v2
    cuArrayDestroy cuTexRefSetArray cuSurfRefSetArray cuTexRefSetAddress_v2 cuTexRefSetAddress2D_v3
    cuTexRefSetFormat cuTexRefSetAddressMode cuTexRefSetFilterMode cuTexRefSetFlags
    cuTexObjectCreate cuSurfObjectCreate cuTexObjectDestroy cuSurfObjectDestroy
}

// Applications link these, and often never call them. They give an error that names them.
export! {
    cuGetExportTable cuGetProcAddress cuGetProcAddress_v2 cuDeviceGetUuid cuDeviceGetPCIBusId
    cuDeviceGetByPCIBusId cuDeviceCanAccessPeer cuCtxEnablePeerAccess cuCtxGetLimit cuCtxSetLimit
    cuCtxGetApiVersion cuFuncSetAttribute cuLaunchCooperativeKernel cuLaunchHostFunc
    cuStreamAddCallback cuStreamCreateWithPriority cuLinkCreate_v2 cuLinkAddData_v2 cuLinkAddFile_v2
    cuLinkComplete cuLinkDestroy cuMemHostRegister_v2 cuMemHostUnregister cuMemGetAddressRange_v2
    cuPointerGetAttribute cuMipmappedArrayCreate cuMipmappedArrayGetLevel cuMipmappedArrayDestroy
    cuOccupancyMaxPotentialBlockSize cuOccupancyMaxActiveBlocksPerMultiprocessor cuGLGetDevices_v2
    cuGraphicsGLRegisterBuffer cuGraphicsGLRegisterImage cuGraphicsMapResources
    cuGraphicsUnmapResources cuGraphicsResourceGetMappedPointer_v2
    cuGraphicsSubResourceGetMappedArray cuGraphicsUnregisterResource
}
