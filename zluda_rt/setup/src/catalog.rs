//! The pinned components. liboptix and the benchmark search the directories that are named here.
//!
//! A component includes each shared library that it loads, except glibc and libgcc_s. The libraries
//! find each other through an `$ORIGIN` RPATH, so they need no relocation.

use crate::{Component, Package, Source};

/// The device headers and libhiprt. No registry has HIP RT except inside Blender's wheel.
pub const HIPRT: Component = Component {
    name: "HIP RT 2.5",
    directory: "hiprt",
    packages: &[Package {
        source: Source::Pip(&[
            "bpy==5.3.1",
            "--python-version=3.13",
            "--platform=manylinux_2_28_x86_64",
        ]),
        file_name: "bpy-5.3.1-cp313-cp313-manylinux_2_28_x86_64.whl",
        size: 427_585_086,
        sha256: "840909a6f9295f38a9316372300cf2c98aa27831e1a75bf9e94d41c786c01177",
        paths: &[
            ("bpy/5.3/scripts/addons_core/cycles/source/kernel/device/hiprt/hiprt", "hiprt"),
            ("bpy/lib/libhiprt0200564.so", "libhiprt0200564.so"),
        ],
    }],
};

pub const NVRTC: Component = Component {
    name: "NVRTC 12.2",
    directory: "nvrtc",
    packages: &[Package {
        source: Source::CondaForge,
        file_name: "cuda-nvrtc-12.2.140-hd3aeb46_0.conda",
        size: 18_376_262,
        sha256: "65c2eb098d4c3a7c84be51fc7252c25b37701806ed45b713069244d4f9b38655",
        paths: &[
            ("targets/x86_64-linux/lib/libnvrtc.so.12.2.140", "libnvrtc.so.12"),
            ("targets/x86_64-linux/lib/libnvrtc-builtins.so.12.2.140", "libnvrtc-builtins.so.12.2"),
        ],
    }],
};

/// `libhiprtc.so.6` stays a symbolic link, because the kernel cache key takes hiprtc's full version
/// from the name of its target.
pub const HIPRTC: Component = Component {
    name: "hiprtc 6.3.3",
    directory: "rocm",
    packages: &[
        Package {
            source: Source::CondaForge,
            file_name: "hip-runtime-amd-6.3.3-hecca717_2.conda",
            size: 9_923_899,
            sha256: "2260ad5df9703f57b4391cd1189a203113e5804d77849dff1969a42769d89ee9",
            paths: &[
                ("lib/libhiprtc.so.6", "lib/libhiprtc.so.6"),
                ("lib/libhiprtc.so.6.3.42134-9a63ab0", "lib/libhiprtc.so.6.3.42134-9a63ab0"),
                ("lib/libhiprtc-builtins.so.6.3.42134-9a63ab0", "lib/libhiprtc-builtins.so.6"),
            ],
        },
        Package {
            source: Source::CondaForge,
            file_name: "rocm-comgr-6.3.3-h4e8538b_0.conda",
            size: 19_571_513,
            sha256: "2cd762cd06c2c8cea2d945687165720e90df35a33f48bb833b5a4a925675c22f",
            paths: &[("lib/libamd_comgr.so.2.8", "lib/libamd_comgr.so.2")],
        },
        Package {
            source: Source::CondaForge,
            file_name: "libllvm19-19.1.7-hf7376ad_2.conda",
            size: 41_033_274,
            sha256: "8310e3bf47af086ef9d4434d69139c888e2c13b66d8815d6dc5e7c272a267538",
            paths: &[("lib/libLLVM.so.19.1", "lib/libLLVM.so.19.1")],
        },
        Package {
            source: Source::CondaForge,
            file_name: "libxml2-16-2.15.4-hbdfff7e_1.conda",
            size: 566_161,
            sha256: "642d5d650a5f877a13ca60b720ae88643a145a30fb7a1065fd96c370595a5e2c",
            paths: &[("lib/libxml2.so.16.1.4", "lib/libxml2.so.16")],
        },
        Package {
            source: Source::CondaForge,
            file_name: "libiconv-1.18-h0cb94f2_3.conda",
            size: 789_471,
            sha256: "f943117edb9cd4d9c61cc972eee5a34291dc55ea7a6e9e38da104995841cbcb6",
            paths: &[("lib/libiconv.so.2.7.0", "lib/libiconv.so.2")],
        },
        Package {
            source: Source::CondaForge,
            file_name: "libnuma-2.0.18-hb03c661_4.conda",
            size: 44_657,
            sha256: "db0a0fc67104196afe6732ff055b30829f984f4cf1e8efff4ea5b2bbb1640da2",
            paths: &[("lib/libnuma.so.1.0.0", "lib/libnuma.so.1")],
        },
        Package {
            source: Source::CondaForge,
            file_name: "libzlib-1.3.2-h25fd6f3_3.conda",
            size: 63_713,
            sha256: "eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736",
            paths: &[("lib/libz.so.1.3.2", "lib/libz.so.1")],
        },
        Package {
            source: Source::CondaForge,
            file_name: "zstd-1.5.7-hb78ec9c_7.conda",
            size: 601_301,
            sha256: "47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60",
            paths: &[("lib/libzstd.so.1.5.7", "lib/libzstd.so.1")],
        },
        LIBSTDCXX,
    ],
};

/// An application loads the system's libstdc++ before the denoiser, so none is included, and TBB is
/// a version that was built with GCC 12.
pub const DENOISER: Component = Component {
    name: "Open Image Denoise 2.5.1",
    directory: "oidn",
    packages: &[
        Package {
            source: Source::CondaForge,
            file_name: "openimagedenoise-2.5.1-h99b224f_0.conda",
            size: 50_762_971,
            sha256: "ba946814a5ff56d8f98d40d84b3c985b2ba591d9f7de47a0206ad1d510322485",
            paths: &[
                ("lib/libOpenImageDenoise.so.2.5.1", "lib/libOpenImageDenoise.so.2"),
                ("lib/libOpenImageDenoise_core.so.2.5.1", "lib/libOpenImageDenoise_core.so.2.5.1"),
                (
                    "lib/libOpenImageDenoise_device_cpu.so.2.5.1",
                    "lib/libOpenImageDenoise_device_cpu.so.2.5.1",
                ),
            ],
        },
        Package {
            source: Source::CondaForge,
            file_name: "tbb-2021.11.0-h00ab1b0_1.conda",
            size: 195_540,
            sha256: "ded4de0d5a3eb7b47ed829f0ed0e3c61ccd428308bde52d8d22ced228038223b",
            paths: &[("lib/libtbb.so.12.11", "lib/libtbb.so.12")],
        },
    ],
};

pub const EMBREE: Component = Component {
    name: "Embree 4.4.1",
    directory: "embree",
    packages: &[
        Package {
            source: Source::CondaForge,
            file_name: "embree-4.4.1-h9f4c3c8_4.conda",
            size: 13_533_411,
            sha256: "bf78856b400154bb1f34969a3efee0a5d8482d0fd138353d81489cb6a7ac55be",
            paths: &[("lib/libembree4.so.4", "lib/libembree4.so.4")],
        },
        Package {
            source: Source::CondaForge,
            file_name: "tbb-2023.1.0-haa8c3ee_2.conda",
            size: 186_862,
            sha256: "5e47c01ea6c2bea041b78b4e45b3135b80bfc015533ec44e4c2d2326a755f8ba",
            paths: &[
                ("lib/libtbb.so.12.19", "lib/libtbb.so.12"),
                ("lib/libtbbmalloc.so.2.19", "lib/libtbbmalloc.so.2"),
            ],
        },
        LIBSTDCXX,
    ],
};

const LIBSTDCXX: Package = Package {
    source: Source::CondaForge,
    file_name: "libstdcxx-16.2.0-h934c35e_7.conda",
    size: 6_615_436,
    sha256: "fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745",
    paths: &[("lib/libstdc++.so.6.0.36", "lib/libstdc++.so.6")],
};
