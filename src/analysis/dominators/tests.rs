use super::super::graph::Block;
use super::*;
use proptest::prelude::*;

const BLOCKS: usize = 12;

proptest! {
    #[test]
    fn a_dominator_is_a_block_whose_removal_cuts_every_path(
        edges in prop::collection::vec((0..BLOCKS, 0..BLOCKS), 0..30),
        second_entry in 1..BLOCKS,
    ) {
        let mut graph = Graph { blocks: (0..BLOCKS).map(|_| Block::default()).collect(), postorder: Vec::new() };
        for (from, to) in edges {
            graph.blocks[from].successors.push(to.into());
            graph.blocks[to].predecessors.push(from.into());
        }
        let entries = [0, second_entry].map(BlockId::new);
        let reached_without = |removed: usize| {
            let kept = move |block: &BlockId| *block != removed;
            let next = |block: BlockId| graph.blocks[block].successors.iter().copied().filter(kept);
            postorder(BLOCKS, entries.into_iter().filter(kept), next)
        };
        let tree = std::collections::HashMap::<_, _>::from_iter(immediate(&graph, &entries, [].into_iter()));
        prop_assert_eq!(tree.len(), reached_without(BLOCKS).len());
        for &block in tree.keys() {
            let chain = Vec::from_iter(std::iter::successors(Some(block), |below| tree.get(below).copied()));
            for other in 0..BLOCKS {
                prop_assert_eq!(chain.contains(&other.into()), !reached_without(other).contains(&block));
            }
        }
    }
}
