"""The vectors are used on just the CPUs, and under just the kernels, that can run them."""

import pytest

from machines import PROJECT, compiler, emulator, output_of

SCALAR = "none (plain rv64gc)"
NO_ZVFH = "Linux does not list Zfh and Zvfh for this CPU"


@pytest.mark.parametrize(
    ("cpu", "linux", "answer"),
    [
        ("VLEN 256", "today", "RVV 1.0"),
        ("VLEN 256", "no-hwprobe", "RVV 1.0"),
        ("VLEN 256", "hwprobe-no-v", SCALAR),
        ("no V", "today", SCALAR),
        ("no V", "no-hwprobe", SCALAR),
        ("NEON", "today", "NEON"),
        ("AVX2", "today", "AVX2"),
        ("no AVX2", "today", "the CPU lacks AVX2 or FMA"),
    ],
)
def test_choice(command, cpu, linux, answer):
    output = output_of(*command("test_choice", cpu), linux, env={"PADDLE_AVX512": 0})
    assert output.splitlines()[-1] == answer


@pytest.mark.parametrize(
    ("cpu", "linux", "answer"),
    [
        ("Zvfh 256", "today", "float16"),
        # Only /proc/cpuinfo can tell, as on a vendor's Linux 6.6.
        ("Zvfh 256", "no-hwprobe", "float16"),
        ("Zvfh 256", "hwprobe-no-v", "the CPU lacks RVV 1.0"),
        ("VLEN 256", "today", NO_ZVFH),
        ("VLEN 256", "no-hwprobe", NO_ZVFH),
        ("Zvfhmin", "today", NO_ZVFH),
        ("no V", "today", "the CPU lacks RVV 1.0"),
        ("NEON FP16", "today", "float16"),
        ("NEON", "today", "the CPU lacks NEON's FP16"),
        ("AVX2", "today", "the engine has it only on RISC-V and Arm"),
    ],
)
def test_choice_of_float16(command, cpu, linux, answer):
    assert output_of(*command("test_choice", cpu), linux, "float16").strip() == answer


@pytest.mark.heavy
def test_a_compiler_without_float16_builds_the_rest(tmp_path):
    """Such a compiler does not define this macro."""
    env = {"CXX": compiler("aarch64"), "CXXFLAGS": f"-include {tmp_path}/old.h"}
    (tmp_path / "old.h").write_text("#undef __ARM_FEATURE_FP16_VECTOR_ARITHMETIC\n")
    folder = tmp_path / "build"
    output_of("cmake", "-S", PROJECT, "-B", folder, "-DPADDLE_KERNELS_WITH_PADDLE=OFF", env=env)
    output_of("cmake", "--build", folder, "--target", "test_choice", "--parallel", 2)
    output = output_of(*emulator("NEON FP16"), folder / "test_choice", "today", "float16")
    assert output.strip() == "the compiler that built the library lacks it"


def test_the_draft_is_refused_where_only_the_cpu_can_tell(build, tmp_path):
    """qemu has no RVV 0.7.1, so the probe is changed to set a bit that 1.0 reserves.

    A CPU of the draft meets such a bit in the probe as it is.
    """
    probe = 0x0C007057  # vsetvli zero, zero, e8, m1, ta, ma
    forms = [probe | register << 7 for register in range(1, 32)]
    program = build("test_choice", "riscv64")
    code = program.read_bytes()
    read_vtype = b"\x10\xc2"
    for form in forms:
        old, new = (word.to_bytes(4, "little") for word in (form, form | 1 << 28))
        start = code.find(old)
        if start >= 0 and code[start + 6 : start + 8] == read_vtype:
            code = code[:start] + new + code[start + 4 :]
    draft = tmp_path / "draft"
    draft.write_bytes(code)
    draft.chmod(0o755)
    assert output_of(*emulator("VLEN 128"), draft, "no-hwprobe").strip() == SCALAR


def test_a_variable_turns_the_loops_off(command):
    output = output_of(*command("test_choice", "VLEN 256"), env={"PADDLE_KERNELS": 0})
    assert output.strip() == "PADDLE_KERNELS=0"


@pytest.mark.parametrize(
    ("cpu", "machine", "answer"),
    [
        ("VLEN 256", "riscv64", SCALAR),
        ("AVX2", "x86_64", "the library was built without vector code"),
    ],
)
def test_a_build_can_leave_out_the_vector_code(tmp_path, cpu, machine, answer):
    options = ["-DPADDLE_KERNELS_WITH_PADDLE=OFF", "-DPADDLE_KERNELS_VECTORS=OFF"]
    output_of("cmake", "-S", PROJECT, "-B", tmp_path, *options, env={"CXX": compiler(machine)})
    output_of("cmake", "--build", tmp_path, "--target", "test_choice")
    assert output_of(*emulator(cpu), tmp_path / "test_choice").strip() == answer
