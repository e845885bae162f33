package parquet

// This file prints the values of each type as the programs that write them do.

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/big"
	"strconv"
	"time"
	_ "time/tzdata" // A time zone must mean the same on every machine.
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/diffmap/diffmap/engine/internal/dates"
	"github.com/diffmap/diffmap/engine/internal/number"
	"github.com/diffmap/diffmap/internal/npy"
)

// A printer gives the text of a value that is not null.
type printer func(parquet.Value) string

const (
	secondsPerDay = 24 * 60 * 60
	julianEpoch   = 2440588 // the Julian day of 1970-01-01
	maxScale      = 76      // the most decimals that any writer's decimal type has
)

// printerOf returns how to print a column, or nil if it holds plain numbers. Logical is the type that
// the file declares, if any.
func printerOf(leaf *parquet.Column, logical format.LogicalTypeValue, noted arrowTime) (printer, role) {
	if timestamp, ok := logical.(*format.TimestampType); ok && timestamp.IsAdjustedToUTC {
		return showInstant(timestamp.Unit.Value.Duration(), noted.zone), identity
	}
	if converted := leaf.Type().LogicalType(); logical == nil && converted != nil { // from an old writer
		logical = converted.Value
	}
	if noted.tick != 0 && leaf.Type().Kind() == parquet.Int64 {
		return func(v parquet.Value) string { return showDuration(v.Int64(), noted.tick) }, identity
	}
	switch logical := logical.(type) {
	case *format.DateType:
		return func(v parquet.Value) string { return dates.Format(dayOf(int64(v.Int32()))) }, identity
	case *format.TimestampType:
		return func(v parquet.Value) string {
			return dates.Format(timeOf(v.Int64(), logical.Unit.Value.Duration()))
		}, identity
	case *format.TimeType:
		return func(v parquet.Value) string { return timeOf(v.Int64(), logical.Unit.Value.Duration()).Format(clock) }, identity
	case *format.UUIDType:
		return showUUID, identity
	case *format.DecimalType:
		return func(v parquet.Value) string { return showDecimal(v, int(min(max(logical.Scale, 0), maxScale))) }, quantity
	case *format.Float16Type:
		return showHalf, quantity
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth >= 32 {
			return func(v parquet.Value) string { return strconv.FormatUint(v.Uint64()&(1<<logical.BitWidth-1), 10) }, quantity
		}
	}
	switch leaf.Type().Kind() {
	case parquet.Boolean:
		return parquet.Value.String, category
	case parquet.ByteArray:
		return showBytes, category
	case parquet.FixedLenByteArray:
		return func(v parquet.Value) string { return hex.EncodeToString(v.ByteArray()) }, identity
	case parquet.Int96:
		return showInt96, identity
	}
	return nil, quantity
}

// showNumber is exact even for identifiers of 64 bits.
func showNumber(v parquet.Value) string {
	if v.Kind() == parquet.Double {
		return number.Format(v.Double())
	}
	return v.String()
}

func showHalf(v parquet.Value) string {
	return number.Format(float64(npy.Half(binary.LittleEndian.Uint16(v.ByteArray()))))
}

// showBytes gives text as it is, and other bytes, such as a geometry, in hexadecimal.
func showBytes(v parquet.Value) string {
	if utf8.Valid(v.ByteArray()) {
		return string(v.ByteArray())
	}
	return hex.EncodeToString(v.ByteArray())
}

func showUUID(v parquet.Value) string {
	id := v.ByteArray()
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

// showDecimal prints an integer, which bytes hold in two's complement, divided by 10 to the scale.
func showDecimal(v parquet.Value, scale int) string {
	digits := new(big.Int)
	switch v.Kind() {
	case parquet.Int32:
		digits.SetInt64(int64(v.Int32()))
	case parquet.Int64:
		digits.SetInt64(v.Int64())
	default:
		raw := v.ByteArray()
		digits.SetBytes(raw)
		if len(raw) > 0 && int8(raw[0]) < 0 {
			digits.Sub(digits, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
		}
	}
	divisor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
	return new(big.Rat).SetFrac(digits, divisor).FloatString(scale)
}

// clock is the layout of a time of day, with as many decimals as it needs.
const clock = "15:04:05.999999999"

func dayOf(daysSinceEpoch int64) time.Time { return time.Unix(secondsPerDay*daysSinceEpoch, 0).UTC() }

// timeOf returns the time so many ticks, of at most a second, after the start of 1970.
func timeOf(ticks int64, tick time.Duration) time.Time {
	perSecond := int64(time.Second / tick)
	return time.Unix(ticks/perSecond, ticks%perSecond*int64(tick)).UTC()
}

// showInstant prints moments in a zone such as Europe/Berlin or +01:00, or else in UTC.
func showInstant(tick time.Duration, zone string) printer {
	location := time.UTC
	if fixed, err := time.Parse("-07:00", zone); err == nil {
		_, offset := fixed.Zone()
		location = time.FixedZone(zone, offset)
	} else if named, err := time.LoadLocation(zone); err == nil {
		location = named
	}
	return func(v parquet.Value) string {
		return timeOf(v.Int64(), tick).In(location).Format(time.DateOnly + " " + clock + "-07:00")
	}
}

// showInt96 prints the old kind of timestamp: nanoseconds, and then the Julian day.
func showInt96(v parquet.Value) string {
	words := v.Int96()
	nanoseconds := time.Duration(words[1])<<32 | time.Duration(words[0])
	return dates.Format(dayOf(int64(words[2]) - julianEpoch).Add(nanoseconds))
}

// showDuration prints as pandas does: whole days, which may be negative, and the time that is added to them.
func showDuration(ticks int64, tick time.Duration) string {
	end := timeOf(ticks, tick)
	days := end.Truncate(24*time.Hour).Unix() / secondsPerDay
	if days < 0 {
		return fmt.Sprintf("%d days +%s", days, end.Format(clock))
	}
	return fmt.Sprintf("%d days %s", days, end.Format(clock))
}
