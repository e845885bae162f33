package engine

import "testing"

func TestChosenLandmarksStillGiveTheExactKernel(t *testing.T) {
	x := rectangle(500)
	asked := mustFit(t, x, Options{Components: 2, Share: 0.1, Landmarks: 200})
	// This is the same map as if automatic N had gone wide.
	m := newMap(Options{Components: 2}.resolve(), asked.model, asked.rows, asked.kernelRows)
	exact := mustFit(t, x, Options{Components: 2, Share: 0.1, Landmarks: AllLandmarks})
	got, err := m.Walk().Transitions(t.Context(), 7, 2)
	want, wantErr := exact.Walk().Transitions(t.Context(), 7, 2)
	if err != nil || wantErr != nil {
		t.Fatal(err, wantErr)
	}
	near(t, "transitions", got, want, 1e-12)
}
