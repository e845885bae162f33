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

// A Loan is the scratch space that the workers of one request take from a Pool.
type Loan[T any] struct {
	pool    *Pool[T]
	request *Request
	prepare func(scratch *T, worker int)
	taken   []*T
}

// Lend starts a loan. prepare readies a worker's scratch space, which is new or as an earlier request left it.
func (p *Pool[T]) Lend(r *Request, prepare func(scratch *T, worker int)) *Loan[T] {
	return &Loan[T]{pool: p, request: r, prepare: prepare, taken: make([]*T, parallel.Threads(r.Threads))}
}

// Of returns the scratch space of a worker.
func (l *Loan[T]) Of(worker int) *T {
	if l.taken[worker] == nil {
		l.taken[worker] = l.pool.take()
		l.prepare(l.taken[worker], worker)
	}
	return l.taken[worker]
}

// Return ends a loan. Only a Small request's scratch space is kept. That of others may hold on to much
// memory, and costs little beside their search.
func (l *Loan[T]) Return() {
	l.pool.mutex.Lock()
	defer l.pool.mutex.Unlock()
	for _, scratch := range l.taken {
		if scratch != nil && l.request.Small {
			l.pool.spares = append(l.pool.spares, scratch)
		}
	}
}
