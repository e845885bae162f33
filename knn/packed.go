package knn

// Packed returns the numbers in view, row after row, for callers that save or hash them. Unless p
// comes from Select or Scaled, that is its own storage, and the caller must not change it.
func (p *Points) Packed() any {
	if p.scale == nil && p.selected == nil {
		return p.data
	}
	packed := make([]float64, p.rows*p.columns)
	for i := range p.rows {
		p.Row(packed[i*p.columns:], i)
	}
	return packed
}
