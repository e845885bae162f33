package npy

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
)

// MaxMember is the most bytes that a compressed member of an archive may expand to.
const MaxMember = 32 << 30

// trustedRatio is how many times the size of its archive a member may claim to be without proof.
const trustedRatio = 4

// An Archive is a zip file of arrays and other members.
type Archive struct {
	*zip.Reader
	size int64
}

// OpenArchive reads the directory of the zip file in r, which holds size bytes.
func OpenArchive(r io.ReaderAt, size int64) (*Archive, error) {
	directory, err := zip.NewReader(r, size)
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
	return &Archive{directory, size}, nil
}

// Names lists the arrays, without their ".npy".
func (a *Archive) Names() []string {
	var names []string
	for _, member := range a.File {
		if name, ok := strings.CutSuffix(member.Name, ".npy"); ok {
			names = append(names, name)
		}
	}
	return names
}

// Array reads the member name + ".npy" and verifies its checksum. If there is none, the error
// wraps fs.ErrNotExist.
func (a *Archive) Array(name string) (array Array, err error) {
	err = a.read(name+".npy", func(r io.Reader, size int64) (err error) {
		array, err = Read(r, size)
		return err
	})
	return array, err
}

// Bytes is like Array for a member of any kind, given by its full name.
func (a *Archive) Bytes(name string) (data []byte, err error) {
	err = a.read(name, func(r io.Reader, size int64) error {
		data = make([]byte, size)
		_, err := io.ReadFull(r, data)
		return err
	})
	return data, err
}

// read hands a member to use, which may allocate size bytes: a size that the archive's own does
// not vouch for is first proved by a pass that keeps nothing.
func (a *Archive) read(name string, use func(r io.Reader, size int64) error) error {
	pass := func(body func(io.Reader, int64) error) error {
		member, err := a.Open(name)
		if err != nil {
			return err
		}
		defer member.Close() //nolint:errcheck // only read
		info, err := member.Stat()
		if err != nil {
			return err
		}
		if info.Size() < 0 || info.Size() > max(MaxMember, a.size) {
			return fmt.Errorf("it expands to more than the limit of %d GiB", MaxMember>>30)
		}
		if err := body(member, info.Size()); err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, member) // zip compares size and checksum at the end
		return err
	}
	err := pass(func(r io.Reader, size int64) error {
		if size > trustedRatio*a.size {
			if err := pass(func(io.Reader, int64) error { return nil }); err != nil {
				return err
			}
		}
		return use(r, size)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// WriteMember adds a to an archive as name + ".npy", uncompressed, as numpy.savez does.
func WriteMember(archive *zip.Writer, name string, a Array) error {
	w, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
	if err != nil {
		return err
	}
	return Write(w, a)
}
