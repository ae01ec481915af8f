#include "spool/frame.h"

#include <pthread.h>
#include <string.h>

#define REVERSED_POLYNOMIAL 0x82F63B78U

/* tables[n][b] is the checksum of byte b and then n zero bytes, which gives 8 bytes a step. */
static uint32_t tables[8][256];

static void fill_tables(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t sum = byte;
        for (int bit = 0; bit < 8; bit++)
            sum = (sum >> 1) ^ (sum & 1 ? REVERSED_POLYNOMIAL : 0);
        tables[0][byte] = sum;
    }
    for (size_t zeros = 1; zeros < 8; zeros++) {
        for (size_t byte = 0; byte < 256; byte++) {
            uint32_t shorter = tables[zeros - 1][byte];
            tables[zeros][byte] = (shorter >> 8) ^ tables[0][shorter & 0xFF];
        }
    }
}

uint32_t kp_crc32c(const void *bytes, size_t size) {
    static pthread_once_t filled = PTHREAD_ONCE_INIT;
    pthread_once(&filled, fill_tables);

    const unsigned char *next = bytes;
    uint32_t sum = UINT32_MAX;
    for (; size >= 8; size -= 8, next += 8) {
        uint64_t word;
        memcpy(&word, next, sizeof(word));
        word ^= sum;
        sum = tables[7][word & 0xFF] ^ tables[6][(word >> 8) & 0xFF] ^
              tables[5][(word >> 16) & 0xFF] ^ tables[4][(word >> 24) & 0xFF] ^
              tables[3][(word >> 32) & 0xFF] ^ tables[2][(word >> 40) & 0xFF] ^
              tables[1][(word >> 48) & 0xFF] ^ tables[0][word >> 56];
    }
    for (; size > 0; size--, next++)
        sum = (sum >> 8) ^ tables[0][(sum ^ *next) & 0xFF];
    return ~sum;
}
