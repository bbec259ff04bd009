//! A variable that lives in local memory, though it is not a spill.

use crate::insight::{Stack, StackObject};

pub struct LocalArray {
    pub object: StackObject,
}

impl LocalArray {
    pub fn find(stack: &Stack) -> Vec<Self> {
        let variables = stack.objects.iter().filter(|object| object.copy_of.is_none());
        variables.map(|object| Self { object: object.clone() }).collect()
    }
}
