// Package bundle stores a JSON header and named arrays in one checksummed zip file, which NumPy
// opens as an .npz archive.
package bundle

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"

	"github.com/diffmap/diffmap/internal/npy"
)

const (
	headerMember   = "header.json"
	manifestMember = "manifest.json"
)

// A Format is a kind of bundle, and the newest version of it that this program knows.
type Format struct {
	Name    string `json:"format"`
	Version int    `json:"version"`
}

// The manifest repeats the checksums of the zip directory. A tool that rewrites a member updates
// the directory but not the manifest, so the change is noticed.
type manifest struct {
	Format
	CRC32 map[string]uint32 `json:"crc32"`
}

// Arrays are a bundle's arrays by name.
type Arrays map[string]npy.Array

// Vector returns values as an array of one dimension.
func Vector[T npy.Number](values []T) npy.Array {
	return npy.Array{Shape: []int{len(values)}, Data: values}
}

// Offsets returns row pointers or indices as an int64 array.
func Offsets(start []int) npy.Array { return Vector(convert[int64](start)) }

// Offsets returns the named int64 array as row pointers, or nil.
func (a Arrays) Offsets(name string) []int { return convert[int](Values[int64](a, name)) }

func convert[To, From int | int64](values []From) []To {
	converted := make([]To, len(values))
	for i, value := range values {
		converted[i] = To(value)
	}
	return converted
}

// Values returns the values of the named array, or nil if there is none of that type.
func Values[T npy.Number](a Arrays, name string) []T {
	values, _ := a[name].Data.([]T)
	return values
}

// Write writes a bundle. The same content gives the same bytes.
func (f Format) Write(ctx context.Context, w io.Writer, header any, arrays Arrays) error {
	archive, contents := zip.NewWriter(w), manifest{f, map[string]uint32{}}
	var failure error
	add := func(name string, fill func(io.Writer) error) {
		if failure != nil {
			return
		}
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		failure = cmp.Or(err, ctx.Err())
		if failure != nil {
			return
		}
		sum := crc32.NewIEEE()
		failure = fill(io.MultiWriter(member, sum))
		contents.CRC32[name] = sum.Sum32()
	}
	add(headerMember, func(w io.Writer) error { return json.NewEncoder(w).Encode(header) })
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		add(name+".npy", func(w io.Writer) error { return npy.Write(w, arrays[name]) })
	}
	add(manifestMember, func(w io.Writer) error { return json.NewEncoder(w).Encode(contents) })
	return cmp.Or(failure, archive.Close())
}

// Read checks the bundle in r, which holds size bytes, fills in header, and returns the arrays.
func (f Format) Read(ctx context.Context, r io.ReaderAt, size int64, header any) (Arrays, error) {
	archive, err := npy.OpenArchive(r, size)
	if err != nil {
		return nil, fmt.Errorf("not a %s, or cut short: %w", f.Name, err)
	}
	var contents manifest
	if err := readJSON(archive, manifestMember, &contents); err != nil || contents.Name != f.Name {
		return nil, errors.Join(fmt.Errorf("not a %s, or a damaged one", f.Name), err)
	}
	if contents.Version > f.Version {
		return nil, fmt.Errorf("this %s has format version %d, and this program reads up to %d: use a newer diffmap",
			f.Name, contents.Version, f.Version)
	}
	found := map[string]uint32{}
	for _, member := range archive.File {
		found[member.Name] = member.CRC32
	}
	delete(found, manifestMember)
	if !maps.Equal(found, contents.CRC32) || len(found)+1 != len(archive.File) || contents.Version < 1 {
		return nil, f.Damaged(errors.New("its members do not match their checksums"))
	}
	if err := readJSON(archive, headerMember, header); err != nil {
		return nil, f.Damaged(err)
	}
	arrays := Arrays{}
	for _, name := range archive.Names() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if arrays[name], err = archive.Array(name); err != nil {
			return nil, f.Damaged(err)
		}
	}
	return arrays, nil
}

// Damaged wraps the reason why a bundle cannot be what was written.
func (f Format) Damaged(reason error) error {
	return fmt.Errorf("the %s is damaged or was altered: %w", f.Name, reason)
}

func readJSON(archive *npy.Archive, name string, value any) error {
	text, err := archive.Bytes(name)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}
