"""Link the kernel's machine code and the C shim into a library for any platform."""

import subprocess
import sys
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numba
from llvmlite import binding
from platformdirs import user_cache_path

from occusim.errors import InputError, OccusimError, optional_module, suggestion
from occusim.files import shipped_folder
from occusim.kernel import hosted
from occusim.kernel.jit import DIGEST
from occusim.scratch import scratch_folder


@dataclass(frozen=True)
class Platform:
    """`folders` are the names under `binaries` in FMI 1.0 and 2.0, and in 3.0."""

    llvm_triple: str
    zig_target: str
    folders: tuple[str, str]
    suffix: str


PLATFORMS = {
    "linux": Platform("x86_64-unknown-linux-gnu", "x86_64-linux-gnu.2.17", ("linux64", "x86_64-linux"), ".so"),
    "windows": Platform("x86_64-w64-windows-gnu", "x86_64-windows-gnu", ("win64", "x86_64-windows"), ".dll"),
    "macos": Platform("arm64-apple-macosx11.0", "aarch64-macos.11.0", ("darwin64", "aarch64-darwin"), ".dylib"),
}
_ENTRY = "occusim_live"


def choose_platforms(names: str | Sequence[str] | None) -> list[Platform]:
    """By default, this computer's."""
    optional_module("ziglang", "fmu")
    own = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")
    wanted = [name.casefold() for name in ([names] if isinstance(names, str) else names or [own])]
    for name in set(wanted) - {*PLATFORMS, "all"}:
        raise InputError(f"There is no platform {name!r}. {suggestion(name, [*PLATFORMS, 'all'])}")
    return [platform for name, platform in PLATFORMS.items() if name in wanted or "all" in wanted]


def _cached(name: str, make: Callable[[], bytes]) -> Path:
    path = user_cache_path("occusim", appauthor=False) / f"kernel-{DIGEST}-numba-{numba.__version__}" / name
    if not path.is_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = path.with_suffix(f".{uuid.uuid4().hex}")
        scratch.write_bytes(make())
        scratch.replace(path)
    return path


def _bitcode() -> bytes:
    """The kernel with one public function, so that optimising drops numba's and Python's run times."""
    signature = numba.void(numba.int64, numba.int64, numba.float64, numba.int64)
    compiled = numba.cfunc(signature, error_model="numpy")(hosted.live)
    module = binding.parse_assembly(compiled.inspect_llvm())
    for value in (*module.functions, *module.global_variables):
        if value.name == compiled.native_name:
            value.name, value.visibility = _ENTRY, "hidden"
        elif not value.is_declaration:
            value.linkage = "internal"
    return module.as_bitcode()


def _machine_code(platform: Platform) -> bytes:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    machine = binding.Target.from_triple(platform.llvm_triple).create_target_machine(
        opt=2, reloc="pic", codemodel="small"
    )
    module = binding.parse_bitcode(_cached("kernel.bc", _bitcode).read_bytes())
    module.triple, module.data_layout = platform.llvm_triple, str(machine.target_data)
    builder = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(speed_level=2))
    builder.getModulePassManager().run(module, builder)
    return machine.emit_object(module)


def link(platform: Platform, fmi: int, header: str, block: bytes) -> bytes:
    """The shared library of one FMU. `header` has its constants, and `block` is its plan."""
    kernel = _cached(f"{platform.zig_target}.o", lambda: _machine_code(platform))
    with scratch_folder() as scratch:
        folder, library = Path(scratch), f"occupants{platform.suffix}"
        (folder / "model.h").write_text(header, encoding="ascii")
        (folder / "plan.bin").write_bytes(block)
        for name in ("shim.h", f"fmi{fmi}.c"):
            (folder / name).write_bytes((shipped_folder("fmus") / name).read_bytes())
        options = ["-target", platform.zig_target, "-shared", "-std=c23", "-O2", "-s", "-fvisibility=hidden"]
        command = [sys.executable, "-m", "ziglang", "cc", *options, f"fmi{fmi}.c", str(kernel), "-lm", "-o", library]
        finished = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
        if finished.returncode:
            raise OccusimError(f"Linking for {platform.zig_target} failed:\n{finished.stderr[-2000:]}")
        return (folder / library).read_bytes()
