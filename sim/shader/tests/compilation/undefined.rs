//! What Vulkan leaves undefined has one result, whether the compiler or the executor finds it.

use fragsim_shader::ir::BufferSource;

use crate::harness::*;

/// Checks an expression of `zero`, first as a constant and then as a value known only at run time.
fn check(statements: &str, expected: impl Fn([u32; 4]) -> [u32; 4]) {
    for zero in ["0", "int(v.x > 2)"] {
        let program = fragment(&format!(
            "layout(binding = 0) buffer Block {{ uint pair[2]; uint rest[]; }};
             void main() {{ int zero = {zero}, x = int(u.x); {statements} }}"
        ));
        let (mut machine, source) = (Machine::new(), BufferSource::Storage(slot(0, 0)));
        machine.buffers.insert(source, vec![5, 6, 7]);
        machine.check_words(&program, |_, u| expected(u));
        assert_eq!(machine.buffers[&source], [5, 6, 7]);
    }
}

#[test]
fn division_by_zero_sets_all_bits_and_overflow_wraps() {
    check("words = uvec4(x / zero, x % zero, u.y / zero, u.y % zero);", |_| [u32::MAX; 4]);
    check(
        "int least = zero + (1 << 31); words.xy = uvec2(least / (zero - 1), least % (zero - 1));",
        |_| [1 << 31, 0, 0, 0],
    );
}

#[test]
fn shifts_count_modulo_32() {
    check(
        "words = uvec4(x << (zero + 32), x >> (zero + 35), u.x >> (zero - 1), u.x << u.y);",
        |u| [u[0], (u[0].cast_signed() >> 3).cast_unsigned(), u[0] >> 31, u[0] << (u[1] % 32)],
    );
}

#[test]
fn floats_saturate_as_integers() {
    check(
        "float nan = intBitsToFloat(zero - 1), huge = zero + 1e20; words = uvec4(int(nan), int(-huge), uint(huge), uint(-huge));",
        |_| [0, 1 << 31, u32::MAX, 0],
    );
}

#[test]
fn accesses_past_the_end_read_zero_and_store_nothing() {
    check(
        "rest[zero + 1] = 9; words = uvec4(rest[zero], rest[zero + 1], atomicAdd(rest[zero + 99], 1), rest[u.x >> 4 | 1]);",
        |_| [7, 0, 0, 0],
    );
    check(
        "uint own[12]; for (int i = 0; i < 12; i++) own[i] = i + 1;
         uint far = u.x >> 4 | 16; own[far] = 99; words.xy = uvec2(own[far], own[u.y % 12]);",
        |u| [0, u[1] % 12 + 1, 0, 0],
    );
}
