package pages

import "testing"

func TestReleaseSparesItsNeighbours(t *testing.T) {
	const length, margin = 1 << 18, 100
	slice := Make[float64](length)
	for i := range slice {
		slice[i] = 1
	}
	Release(slice[margin : length-margin])
	for i := range margin {
		if slice[i] != 1 || slice[length-1-i] != 1 {
			t.Fatalf("a number %d from an end was lost", i)
		}
	}
}
