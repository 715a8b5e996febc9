//! Stands in for `libcudart` 9 to 12. The crate `zluda_rt_compute` implements the functions.

use zluda_rt_forward::{export, target};

/// Exports a function once for each version, which it gets as a third argument. A lookup that names
/// no version finds the one with `@@`.
macro_rules! export_by_version {
    ($module:ident $name:ident: $($suffix:literal $version:literal)*) => {
        mod $module {
            super::target!($name);

            std::arch::global_asm!(
                $(
                    concat!(".globl \"", stringify!($name), $suffix, "\""),
                    concat!(".type \"", stringify!($name), $suffix, "\", @function"),
                    concat!("\"", stringify!($name), $suffix, "\": mov edx, ", $version),
                    "jmp [rip + {target}]",
                )*
                target = sym TARGET,
            );
        }
    };
    ($($module:ident $name:ident)*) => {$(
        export_by_version! {
            $module $name:
            "@libcudart.so.9.0" 9000 "@libcudart.so.9.1" 9010 "@libcudart.so.9.2" 9020
            "@libcudart.so.10.0" 10000 "@libcudart.so.10.1" 10010 "@libcudart.so.10.2" 10020
            "@@libcudart.so.11.0" 11080 "@libcudart.so.12" 12090
        }
    )*};
}

export_by_version! {
    version cudaRuntimeGetVersion
    properties cudaGetDeviceProperties
}

export! {
    cudaGetLastError cudaPeekAtLastError cudaGetErrorName cudaGetErrorString cudaDriverGetVersion
    cudaGetDeviceCount cudaGetDevice cudaSetDevice cudaSetDeviceFlags cudaGetDeviceProperties_v2
    cudaDeviceGetAttribute cudaDeviceSynchronize cudaThreadSynchronize cudaDeviceReset
    cudaMemGetInfo cudaMalloc cudaMallocHost cudaMallocManaged cudaHostAlloc cudaMallocPitch
    cudaHostGetDevicePointer cudaFree cudaFreeHost cudaMemcpy cudaMemcpyAsync cudaMemcpy2D
    cudaMemset cudaMemsetAsync cudaStreamCreate cudaStreamCreateWithFlags cudaStreamDestroy
    cudaStreamSynchronize cudaStreamQuery cudaStreamWaitEvent cudaEventCreate
    cudaEventCreateWithFlags cudaEventDestroy cudaEventRecord cudaEventSynchronize cudaEventQuery
    cudaEventElapsedTime __cudaRegisterFatBinary __cudaRegisterFatBinaryEnd __cudaRegisterFunction
    __cudaRegisterVar __cudaUnregisterFatBinary __cudaPushCallConfiguration
    __cudaPopCallConfiguration cudaLaunchKernel cudaConfigureCall cudaSetupArgument cudaLaunch
    cudaFuncSetCacheConfig cudaGetSymbolAddress cudaGetSymbolSize cudaMemcpyToSymbol
    cudaMemcpyFromSymbol
}

// Applications link these, and often never call them. They give an error that names them.
export! {
    __cudaInitModule __cudaRegisterManagedVar __cudaRegisterTexture __cudaRegisterSurface
    cudaDeviceGetPCIBusId cudaDeviceGetByPCIBusId cudaDeviceCanAccessPeer cudaDeviceEnablePeerAccess
    cudaDeviceGetLimit cudaDeviceSetLimit cudaFuncGetAttributes cudaFuncSetAttribute
    cudaLaunchCooperativeKernel cudaLaunchHostFunc cudaStreamAddCallback cudaHostRegister
    cudaHostUnregister cudaPointerGetAttributes cudaMemcpyPeer cudaMallocArray cudaMalloc3DArray
    cudaFreeArray cudaMemcpyToArray cudaMemcpy2DToArray cudaMemcpy3D cudaBindTexture
    cudaBindTexture2D cudaBindTextureToArray cudaUnbindTexture cudaBindSurfaceToArray
    cudaCreateTextureObject cudaDestroyTextureObject cudaCreateSurfaceObject
    cudaDestroySurfaceObject cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags cudaGLGetDevices
    cudaGraphicsGLRegisterBuffer cudaGraphicsGLRegisterImage cudaGraphicsMapResources
    cudaGraphicsUnmapResources cudaGraphicsResourceGetMappedPointer
    cudaGraphicsSubResourceGetMappedArray cudaGraphicsUnregisterResource
}
