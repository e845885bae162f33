package number

// This file reads plain numbers eight characters at a time, held in one 64-bit word: a few integer
// operations find how many are digits, and three multiplications turn them into their value.
// With Parse alone, a whole run on the census from CSV takes 3.6 s more CPU time than its 6.1 s.

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Padding is how many zero bytes must follow the text that Scan reads.
const Padding = 16

// Scan is the fast way through a line. From text[at] on it reads cells such as 12, -0.5 or 1e-7
// into dst, with the same values as Parse, until dst is full, the line has ended with a line
// feed, or a cell needs more care. It returns the count, and where the next cell starts.
func Scan(dst []float64, text []byte, at int, delimiter, mark byte) (count, next int, ended bool) {
	for count < len(dst) {
		word := binary.LittleEndian.Uint64(text[at:])
		digits := countDigits(word)
		end := at + digits
		// Counts, the commonest cells, take no branch that depends on their length.
		if byte(word>>(8*digits&63)) == delimiter && digits > 0 && !leadingZero(word) {
			dst[count] = float64(int64(decode(word, digits)))
			count++
			at = end + 1
			continue
		}
		value, end, ok := scanDecimal(text, at, mark)
		if text[end] == '\r' && text[end+1] == '\n' {
			end++
		}
		if !ok || text[end] != delimiter && text[end] != '\n' {
			break
		}
		dst[count] = value
		count++
		at = end + 1
		if text[end] == '\n' {
			return count, at, true
		}
	}
	return count, at, false
}

const everyByte = 0x0101010101010101

// countDigits returns how many of the eight characters in word are digits before any other.
func countDigits(word uint64) int {
	word ^= '0' * everyByte
	return bits.TrailingZeros64((word+(0x80-10)*everyByte|word)&(0x80*everyByte)) / 8
}

// leadingZero reports whether word starts with a 0 and another digit.
func leadingZero(word uint64) bool { return word&0xf0ff == '0'<<8|'0' }

// decode returns the value of the first digits of word, by adding neighbours in pairs, fours and eights.
func decode(word uint64, digits int) uint64 {
	word = word << uint(64-8*digits) & (0x0f * everyByte)
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// scanDigits appends the digits at text[at] to mantissa.
func scanDigits(text []byte, at int, mantissa uint64) (longer uint64, end int) {
	for {
		word := binary.LittleEndian.Uint64(text[at:])
		digits := countDigits(word)
		mantissa = mantissa*(fives[digits]<<digits) + decode(word, digits)
		at += digits
		if digits < 8 {
			return mantissa, at
		}
	}
}

// scanDecimal reads up to 19 digits with an optional sign, mark, exponent and quotes.
func scanDecimal(text []byte, at int, mark byte) (value float64, end int, ok bool) {
	quoted := text[at] == '"'
	if quoted {
		at++
	}
	var negative uint64
	if text[at] == '-' {
		negative = 1
	}
	at += int(negative)
	mantissa, end := scanDigits(text, at, 0)
	digits, exponent := end-at, 0
	if digits == 0 || leadingZero(binary.LittleEndian.Uint64(text[at:])) {
		return 0, at, false
	}
	if text[end] == mark {
		at = end + 1
		if mantissa == 0 {
			digits--
		}
		mantissa, end = scanDigits(text, at, mantissa)
		digits += end - at
		exponent = at - end
	}
	if sign := text[end+1]; text[end]|0x20 == 'e' && (sign == '-' || sign == '+') {
		var power uint64
		at = end + 2
		power, end = scanDigits(text, at, 0)
		if end == at || end > at+3 {
			return 0, at, false
		}
		exponent += int(power) * (',' - int(sign)) // the comma lies between + and -
	}
	if digits > 19 || exponent == 0 && mantissa >= MaxExact || quoted && text[end] != '"' {
		return 0, at, false
	}
	if quoted {
		end++
	}
	value, ok = scale(mantissa, exponent)
	return math.Float64frombits(math.Float64bits(value) | negative<<63), end, ok
}

// fives holds the powers of 5 that fit 64 bits.
var fives = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// scale returns mantissa·10^exponent, correctly rounded, for the exponents that are common.
// Where both factors are exact as floats, one operation rounds once. That holds up to 2^53, but
// division stops short of it, where 16 and 17 digits would make the branch unpredictable.
func scale(mantissa uint64, exponent int) (value float64, ok bool) {
	switch {
	case mantissa < 1<<44 && -22 <= exponent && exponent <= 0:
		return float64(int64(mantissa)) / math.Pow10(-exponent), true
	case mantissa < 1<<53 && 0 < exponent && exponent <= 22:
		return float64(int64(mantissa)) * math.Pow10(exponent), true
	case exponent > 0 || -exponent >= len(fives):
		return 0, false
	}
	// 10^k = 5^k·2^k. Divide by 5^k to at least 62 bits, and let the last bit stand for any remainder.
	divisor := fives[-exponent]
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(divisor)
	mantissa <<= up
	quotient, remainder := bits.Div64(mantissa>>2, mantissa<<62, divisor<<down)
	power := exponent + down - up - 62
	return float64(int64(quotient|min(remainder, 1))) * math.Float64frombits(uint64(1023+power)<<52), true
}
