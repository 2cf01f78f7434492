"""Packs a release build as an archive and a Debian package: dist.py BUILT_FOLDER OUTPUT_FOLDER."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
FILES = ["libscoria.so", "scoria-cc", "scoria"]
SHIPPED_CRATES = {"scoria-cl", "scoria-cc", "scoria-icd"}
# The Debian packages whose code is linked into the compiler.
SHIPPED_PACKAGES = ["libllvm22", "libclang-22-dev", "libclc-22", "libzstd1", "zlib1g", "libstdc++6"]
DOCUMENTS = ["README.md", "CHANGELOG.md", "LICENSE-APACHE", "LICENSE-MIT"]
COMPLETIONS = {
    "bash": "bash-completion/completions/{}",
    "fish": "fish/vendor_completions.d/{}.fish",
    "zsh": "zsh/vendor-completions/_{}",
}

CONTROL = """Package: scoria
Version: {version}
Architecture: amd64
Maintainer: The Scoria project
Installed-Size: {kilobytes}
Depends: libc6 (>= {libc}), libgcc-s1, ocl-icd-libopencl1 | libopencl1
Suggests: libvulkan1
Provides: opencl-icd
Section: libs
Priority: optional
Description: OpenCL driver for Vulkan GPUs and the CPU
 Runs unmodified OpenCL programs on any Vulkan GPU, and on the CPU.
"""


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True)


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def shipped_crates() -> list[dict[str, Any]]:
    query = ["--format-version=1", "--locked", "--filter-platform=x86_64-unknown-linux-gnu"]
    metadata = json.loads(output("cargo", "metadata", *query))
    crates = {crate["id"]: crate for crate in metadata["packages"]}
    needs = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    found = [key for key, crate in crates.items() if crate["name"] in SHIPPED_CRATES]
    for key in found:
        linked = (d["pkg"] for d in needs[key] if any(k["kind"] is None for k in d["dep_kinds"]))
        found += [other for other in linked if other not in found]
    return sorted((crates[key] for key in found if crates[key]["source"]), key=lambda c: c["name"])


def third_party_licences() -> str:
    parts = []
    for crate in shipped_crates():
        files = sorted(Path(crate["manifest_path"]).parent.iterdir())
        notices = (
            f for f in files if f.is_file() and re.match("LICEN|COPY|NOTICE", f.name.upper())
        )
        heading = f"{crate['name']} {crate['version']}: {crate['license']}"
        parts.append("\n\n".join([heading, *crate["authors"], *map(Path.read_text, notices)]))
    parts.append("The Rust standard library: MIT OR Apache-2.0, by the Rust Project Developers")
    for package in SHIPPED_PACKAGES:
        parts.append(f"{package}\n\n" + Path("/usr/share/doc", package, "copyright").read_text())
    return f"\n\n{'=' * 79}\n".join(parts)


def stage(built: Path, programs: Path, documents: Path, licences: str) -> None:
    programs.mkdir(parents=True)
    for name in FILES:
        output("strip", "-o", programs / name, built / name)
    shutil.copytree(ROOT / "docs", documents / "docs")
    for name in DOCUMENTS:
        shutil.copy(ROOT / name, documents)
    write(documents / "THIRD-PARTY-LICENCES.txt", licences)


def make_package(root: Path, version: str, file: Path) -> None:
    programs = root / "usr/lib/scoria"
    write(root / "etc/OpenCL/vendors/scoria.icd", "/usr/lib/scoria/libscoria.so\n")
    shutil.copy(ROOT / "LICENSE-MIT", root / "usr/share/doc/scoria/copyright")
    (root / "usr/bin").mkdir()
    for name in FILES[1:]:
        (root / "usr/bin" / name).symlink_to(f"../lib/scoria/{name}")
        for shell, place in COMPLETIONS.items():
            text = output(programs / name, "completions", shell)
            write(root / "usr/share" / place.format(name), text)
    symbols = output("objdump", "-T", *(programs / name for name in FILES))
    strong = "\n".join(line for line in symbols.splitlines() if " w " not in line)
    libc = f"2.{max(map(int, re.findall(r'GLIBC_2[.]([0-9]+)', strong)))}"
    kilobytes = output("du", "-sk", root).split()[0]
    write(root / "DEBIAN/control", CONTROL.format(version=version, kilobytes=kilobytes, libc=libc))
    output("chmod", "-R", "u=rwX,go=rX", root)
    output("dpkg-deb", "--root-owner-group", "-Zxz", "--build", root, file)


def main(built: Path, destination: Path) -> None:
    version, licences = output(built / "scoria", "--version").split()[1], third_party_licences()
    name = f"scoria-{version}-x86_64-linux"
    archive, package = destination / f"{name}.tar.xz", destination / f"scoria_{version}_amd64.deb"
    destination.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        folder, root = Path(work, name), Path(work, "package")
        stage(built, folder, folder, licences)
        ownership = ["--owner=0", "--group=0", "--mode=u=rwX,go=rX"]
        output("tar", "-c", "-I", "xz -T0", *ownership, "-f", archive, "-C", work, name)
        stage(built, root / "usr/lib/scoria", root / "usr/share/doc/scoria", licences)
        make_package(root, version, package)
    print(archive, package, sep="\n")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
