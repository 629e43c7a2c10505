"""Generates the host IR that holds a unit's image, and that registers it with the vendor's runtime."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from offload.ir.text import escape

WRAPPER = "__offload_fatbin_wrapper"
CLANG_SECTION = "llvm_offload_entries"
ENTRIES_SECTION = "offload_entries"
ENTRIES_START, ENTRIES_STOP = f"__start_{ENTRIES_SECTION}", f"__stop_{ENTRIES_SECTION}"
# Each host object with relocatable device code refers to this, so linking one without its device link fails.
DEVICE_LINK_MARK = "offload_rdc_library_needs_a_device_link__set_standalone_or_call_OffloadUse"
# Host code calls the function before it first uses a managed variable. The flag is set afterwards.
LOAD_MANAGED, MANAGED_READY = "__offload_load_managed", "__offload_managed_ready"
PRIORITY = 101
NOTICE_GIVEN = "__offload_ordinary_memory_noticed"  # shared with runtime/managed, so that a program says it once
_NO_MANAGED_MEMORY = b"offload: there is no managed memory, so this program runs on ordinary memory: no usable GPU.\n"


class Abi(NamedTuple):
    """How one vendor's runtime expects to be given an image."""

    prefix: str  # of the registration functions
    entry_kind: int
    magic: int
    image_section: str
    image_alignment: int
    wrapper_section: str
    has_end_call: bool
    has_references: bool  # texture and surface references
    driver_places_managed: bool  # or else the runtime allocates a managed variable as it is registered
    launches_by_kernel_name: bool  # or else a launch in another source names the stub


def embedding(abi: Abi, image: str) -> str:
    path = "".join(f"\\{byte:03o}" for byte in os.fsencode(image))
    assembly = (
        f'.section {abi.image_section},"a",@progbits\n.balign {abi.image_alignment}\n'
        f'__offload_fatbin:\n.incbin "{path}"\n.size __offload_fatbin, . - __offload_fatbin\n.text'
    )
    return f"""
source_filename = "offload-embed"
module asm "{escape(assembly.encode())}"
@__offload_fatbin = external hidden constant i8
@{WRAPPER} = hidden constant {{ i32, i32, ptr, ptr }}
    {{ i32 {abi.magic}, i32 1, ptr @__offload_fatbin, ptr null }}, section "{abi.wrapper_section}", align 8
"""


def entries(abi: Abi, sizes: Mapping[str, int]) -> str:
    """To follow `constructor`: an entry such as clang's for each of these variables."""
    lines = []
    for number, (name, size) in enumerate(sizes.items()):
        spelt = name.encode(errors="surrogateescape")
        lines += [
            f'@"{escape(spelt)}" = external global i8',
            f'@name.{number} = private constant [{len(spelt) + 1} x i8] c"{escape(spelt)}\\00"',
            f"@entry.{number} = internal global %entry {{ i64 0, i16 1, i16 {abi.entry_kind}, i32 0, "
            f'ptr @"{escape(spelt)}", ptr @name.{number}, i64 {size}, i64 0, ptr null }}, '
            f'section "{CLANG_SECTION}", align 8',
        ]
    return "".join(f"\n{line}" for line in lines)


def _each_entry(abi: Abi) -> str:
    """From the block %start, loops over the vendor's entries. The body follows, ends at %next, and leaves to %done."""
    return f"""\
  br label %loop
next:
  %following = getelementptr %entry, ptr %at, i64 1
  br label %loop
loop:
  %at = phi ptr [ @{ENTRIES_START}, %start ], [ %following, %next ]
  %more = icmp ult ptr %at, @{ENTRIES_STOP}
  br i1 %more, label %read, label %done
read:
  %fields = load %entry, ptr %at
  %kind = extractvalue %entry %fields, 2
  %flags = extractvalue %entry %fields, 3
  %address = extractvalue %entry %fields, 4
  %name = extractvalue %entry %fields, 5
  %size = extractvalue %entry %fields, 6
  %data = extractvalue %entry %fields, 7
  %pointer = extractvalue %entry %fields, 8
  %wanted = icmp eq i16 %kind, {abi.entry_kind}
  br i1 %wanted, label %body, label %next
body:"""


def _managed(abi: Abi) -> str:
    """Registers a managed variable. Where the runtime gives it no memory, it stays on its initial value."""
    if abi.driver_places_managed:
        register = f"""
  call void @{abi.prefix}RegisterManagedVar(ptr %handle, ptr %pointer, ptr %name, ptr %name, i32 0, i64 %size,
                                            i32 0, i32 0)"""
        load = f"call i8 @{abi.prefix}InitModule(ptr %handle)"
        declarations = f"""
declare void @{abi.prefix}RegisterManagedVar(ptr, ptr, ptr, ptr, i32, i64, i32, i32)
declare i8 @{abi.prefix}InitModule(ptr)"""
    else:
        count_devices = f"@{abi.prefix.lstrip('_')}GetDeviceCount"
        register = f"""
  ; With no device, HIP 5 would crash.
  %count = alloca i32
  %error = call i32 {count_devices}(ptr %count)
  %usable = icmp eq i32 %error, 0
  br i1 %usable, label %register, label %done
register:
  call void @{abi.prefix}RegisterManagedVar(ptr %handle, ptr %pointer, ptr %initial, ptr %name, i64 %size,
                                            i32 %alignment)"""
        load = ""
        declarations = f"""
declare void @{abi.prefix}RegisterManagedVar(ptr, ptr, ptr, ptr, i64, i32)
declare i32 {count_devices}(ptr)"""
    return f"""{declarations}
declare i32 @pthread_once(ptr, ptr)
declare i64 @write(i32, ptr, i64)
@{MANAGED_READY} = hidden global i8 0
@once = private global i32 0
@notice = private constant [{len(_NO_MANAGED_MEMORY)} x i8] c"{escape(_NO_MANAGED_MEMORY)}"
@{NOTICE_GIVEN} = weak global i8 0

define private void @register_managed(ptr %handle, ptr %pointer, ptr %initial, ptr %name, i64 %size, i32 %alignment) {{
  {register}
  br label %done
done:
  ret void
}}

define private void @load_managed() nounwind uwtable {{
start:
  %handle = load ptr, ptr @__offload_handle
  {load}
{_each_entry(abi)}
  %is_managed = icmp ne ptr %pointer, null
  br i1 %is_managed, label %check, label %next
check:
  %placed = load ptr, ptr %pointer
  %is_placed = icmp ne ptr %placed, null
  br i1 %is_placed, label %next, label %fall_back
fall_back:
  store ptr %address, ptr %pointer
  %given = atomicrmw xchg ptr @{NOTICE_GIVEN}, i8 1 monotonic
  %is_first = icmp eq i8 %given, 0
  br i1 %is_first, label %say, label %next
say:
  call i64 @write(i32 2, ptr @notice, i64 {len(_NO_MANAGED_MEMORY)})
  br label %next
done:
  store atomic i8 1, ptr @{MANAGED_READY} release, align 1
  ret void
}}

define hidden void @{LOAD_MANAGED}() nounwind uwtable {{
  call i32 @pthread_once(ptr @once, ptr @load_managed)
  ret void
}}
"""


def constructor(abi: Abi, has_managed: bool) -> str:
    """The same for every unit: it reads the unit's entries when the program starts.

    Priority 101 runs it before users' constructors. `atexit` runs the clean-up after their destructors, before the
    runtime's own, and on `dlclose`; from a destructor of ours, the CUDA runtime would free the image twice.
    """
    call = abi.prefix
    end = f"call void @{call}RegisterFatBinaryEnd(ptr %handle)" if abi.has_end_call else ""
    cases = "i32 2, label %surface i32 3, label %texture" if abi.has_references else ""
    cases += " i32 1, label %managed" if has_managed else ""
    managed = """
managed:
  %alignment = trunc i64 %data to i32
  call void @register_managed(ptr %handle, ptr %pointer, ptr %address, ptr %name, i64 %size, i32 %alignment)
  br label %next
"""
    references = f"""
surface:
  call void @{call}RegisterSurface(ptr %handle, ptr %address, ptr %name, ptr %name, i32 %dimensions, i32 %extern)
  br label %next
texture:
  %normalised = call i32 @flag(i32 %flags, i32 5)
  call void @{call}RegisterTexture(ptr %handle, ptr %address, ptr %name, ptr %name, i32 %dimensions,
                                   i32 %normalised, i32 %extern)
  br label %next
"""
    return f"""
source_filename = "offload-register"
; reserved, version, kind, flags, address, name, size, data, auxiliary address
%entry = type {{ i64, i16, i16, i32, ptr, ptr, i64, i64, ptr }}

@{WRAPPER} = external hidden constant i8
@{ENTRIES_START} = external hidden global [0 x %entry]
@{ENTRIES_STOP} = external hidden global [0 x %entry]
@{DEVICE_LINK_MARK} = hidden constant i8 0
@__offload_handle = internal global ptr null
; Not llvm.global_ctors: llvmlite would put that in .ctors, which a program linked by lld never runs.
@__offload_constructor = internal global ptr @__offload_register, section ".init_array.{PRIORITY}", align 8

declare ptr @{call}RegisterFatBinary(ptr)
declare void @{call}RegisterFatBinaryEnd(ptr)
declare void @{call}UnregisterFatBinary(ptr)
declare void @{call}RegisterFunction(ptr, ptr, ptr, ptr, i32, ptr, ptr, ptr, ptr, ptr)
declare void @{call}RegisterVar(ptr, ptr, ptr, ptr, i32, i64, i32, i32)
declare void @{call}RegisterSurface(ptr, ptr, ptr, ptr, i32, i32)
declare void @{call}RegisterTexture(ptr, ptr, ptr, ptr, i32, i32, i32)
declare i32 @atexit(ptr)

define private i32 @flag(i32 %flags, i32 %bit) nounwind {{
  %shifted = lshr i32 %flags, %bit
  %value = and i32 %shifted, 1
  ret i32 %value
}}

define internal void @__offload_unregister() nounwind uwtable {{
  %handle = load ptr, ptr @__offload_handle
  call void @{call}UnregisterFatBinary(ptr %handle)
  ret void
}}

define internal void @__offload_register() nounwind uwtable {{
start:
  %handle = call ptr @{call}RegisterFatBinary(ptr @{WRAPPER})
  store ptr %handle, ptr @__offload_handle
{_each_entry(abi)}
  %is_kernel = icmp eq i64 %size, 0
  br i1 %is_kernel, label %kernel, label %object
kernel:
  call void @{call}RegisterFunction(ptr %handle, ptr %address, ptr %name, ptr %name, i32 -1,
                                    ptr null, ptr null, ptr null, ptr null, ptr null)
  br label %next
object:
  %extern = call i32 @flag(i32 %flags, i32 3)
  %dimensions = trunc i64 %data to i32
  %type = and i32 %flags, 7
  switch i32 %type, label %next [ i32 0, label %variable {cases} ]
variable:
  %constant = call i32 @flag(i32 %flags, i32 4)
  call void @{call}RegisterVar(ptr %handle, ptr %address, ptr %name, ptr %name, i32 %extern, i64 %size,
                               i32 %constant, i32 0)
  br label %next
{references if abi.has_references else ""}
{managed if has_managed else ""}
done:
  {end}
  call i32 @atexit(ptr @__offload_unregister)
  ret void
}}
{_managed(abi) if has_managed else ""}
"""
