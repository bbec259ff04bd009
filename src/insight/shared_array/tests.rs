use super::*;

#[test]
fn copies_change_apart_and_join() {
    for length in [3, 32, 33, 1024, 1025, 40_000] {
        let mut one = SharedArray::<u32>::new(length);
        (one[0], one[length - 1]) = (5, 5);
        let mut other = one.clone();
        (other[0], other[1], other[length - 1]) = (4, 1, 6);
        let joined = one.larger(&other);
        assert_eq!([one[0], one[1], one[length - 1]], [5, 0, 5]);
        assert_eq!([joined[0], joined[1], joined[length - 1]], [5, 1, 6]);
        assert_eq!((0..length).map(|at| joined[at]).sum::<u32>(), 12);
        assert!(joined != one && joined == other.larger(&one));
    }
}
