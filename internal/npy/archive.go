package npy

import (
	"archive/zip"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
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
	directory.RegisterDecompressor(zip.Deflate, flate.NewReader) // It is quicker than the standard library's.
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

// Size returns the bytes that an array claims to take, or 0 if there is none of that name.
func (a *Archive) Size(name string) uint64 {
	if member := a.find(name + ".npy"); member != nil {
		return member.UncompressedSize64
	}
	return 0
}

func (a *Archive) find(name string) *zip.File {
	if at := slices.IndexFunc(a.File, func(member *zip.File) bool { return member.Name == name }); at >= 0 {
		return a.File[at]
	}
	return nil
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

// read hands a member to use, which may allocate size bytes: a size far above the archive's own
// is first confirmed by unpacking the member without keeping it.
func (a *Archive) read(name string, use func(r io.Reader, size int64) error) (err error) {
	member := a.find(name)
	switch {
	case member == nil:
		err = fs.ErrNotExist
	case member.UncompressedSize64 > uint64(max(MaxMember, a.size)):
		err = fmt.Errorf("it expands to more than the limit of %d GiB", MaxMember>>30)
	case member.UncompressedSize64 > uint64(trustedRatio*a.size):
		err = readMember(member, nil)
	}
	if err == nil {
		err = readMember(member, use)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// readMember calls use, if there is one, and reads on to the end, where zip compares size and checksum.
func readMember(member *zip.File, use func(r io.Reader, size int64) error) error {
	r, err := member.Open()
	if err != nil {
		return err
	}
	defer r.Close() //nolint:errcheck // only read
	if use != nil {
		if err := use(r, int64(member.UncompressedSize64)); err != nil {
			return err
		}
	}
	_, err = io.Copy(io.Discard, r)
	return err
}

// WriteMember adds a to an archive as name + ".npy", uncompressed, as numpy.savez does.
func WriteMember(archive *zip.Writer, name string, a Array) error {
	w, err := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: zip.Store})
	if err != nil {
		return err
	}
	return Write(w, a)
}
