package partition

// Shard is one of Count parts of the parameters. Nodes are dealt out in turn. They are numbered
// by type, so a small and busy type is spread over all shards.
type Shard struct{ Index, Count int }

// Locate returns which of count shards holds node, and in which row.
func Locate(node uint32, count int) (shard int, row uint32) {
	return int(node % uint32(count)), node / uint32(count)
}

// Node is the inverse of Locate.
func (s Shard) Node(row uint32) uint32 { return row*uint32(s.Count) + uint32(s.Index) }

// Rows counts the shard's nodes among the first nodes.
func (s Shard) Rows(nodes int) int { return (nodes - s.Index + s.Count - 1) / s.Count }
