//! A parameter that each thread copies from constant memory to its stack.

use crate::insight::{CopiedParameter, Stack, StackObject};

pub struct ParameterCopy {
    pub parameter: CopiedParameter,
    pub object: StackObject,
}

impl ParameterCopy {
    pub fn find(stack: &Stack) -> Vec<Self> {
        let copy = |object: &StackObject| Some(Self { parameter: object.copy_of?, object: object.clone() });
        stack.objects.iter().filter_map(copy).collect()
    }
}
