package search

import (
	"slices"
	"sync"

	"github.com/diffmap/diffmap/internal/parallel"
)

// A Pool keeps scratch space from one small request to the next, so that a query of one row need not
// allocate in proportion to the table. The zero value is ready for use.
//
// Unlike a sync.Pool, it does not keep the index that holds it alive through two garbage collections.
type Pool[T any] struct {
	mutex  sync.Mutex
	spares []*T
}

func (p *Pool[T]) take() *T {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	last := len(p.spares) - 1
	if last < 0 {
		return new(T)
	}
	spare := p.spares[last]
	p.spares = slices.Delete(p.spares, last, last+1)
	return spare
}

// Lend returns a function that gives each worker of a request its scratch space, and one that ends the loan.
// prepare readies a worker's scratch space, which is new or as an earlier request left it.
//
// Only a Small request's scratch space is kept. That of others may hold on to much memory, and costs
// little beside their search.
func (p *Pool[T]) Lend(r *Request, prepare func(scratch *T, worker int)) (of func(worker int) *T, giveBack func()) {
	taken := make([]*T, parallel.Threads(r.Threads))
	of = func(worker int) *T {
		if taken[worker] == nil {
			taken[worker] = p.take()
			prepare(taken[worker], worker)
		}
		return taken[worker]
	}
	return of, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		for _, scratch := range taken {
			if scratch != nil && r.Small {
				p.spares = append(p.spares, scratch)
			}
		}
	}
}
