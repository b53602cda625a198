; Convolve an image with 3 x 3 filters and apply ReLU, with the cube core's instructions on flat addresses.
;
; LOAD3D lays each window of the image out as a row, which turns the convolution into a product.
; These instructions go by addresses and strides alone, so the tiles are plain storage.
; The unit flag takes the place of the flags between M and FIX.
.include "handoff.inc"

.const HEIGHT = 12
.const WIDTH = 16
.const CHANNELS = 16                    ; one group of 32 bytes
.const FILTERS = 32
.const PIXELS = HEIGHT * WIDTH
.const DEPTH = 3 * 3 * CHANNELS
.const BAND = 64                        ; pixels of the result at a time

.in    image   f16[PIXELS, CHANNELS]
.in    filters f16[FILTERS, DEPTH]
.out   result  f16[PIXELS, FILTERS]

.tile  image_staged   l1  f16[PIXELS, CHANNELS]
.tile  filters_staged l1  f16[FILTERS, DEPTH]
.tile  windows        l0a f16[BAND, DEPTH]
.tile  weights        l0b f16[DEPTH, FILTERS]
.tile  sums           l0c f32[BAND, FILTERS]

    COPY_ND2NZ image_staged, image, rows=PIXELS, cols=CHANNELS
    COPY_ND2NZ filters_staged, filters, rows=FILTERS, cols=DEPTH
    handoff    MTE2, MTE1
    LOAD2D     weights, filters_staged, repeat=FILTERS * DEPTH / 256

    SET_LOAD3D_MAP HEIGHT, WIDTH, pad=[1, 1, 1, 1]
.if ARCH == 3510
    SET_LOAD3D_PITCH BAND / 16
.endif

FOR pixel, 0, PIXELS, BAND
    LOAD3D  windows, image_staged, channels=CHANNELS, filter=[3, 3], m=BAND, k=DEPTH, m_start=pixel
    handoff MTE1, M
    MMAD    sums, windows, weights, m=BAND, k=DEPTH, n=FILTERS, unit_flag=3
    handoff M, MTE1                     ; L0A is free
    FIXPIPE result[pixel, 0], sums, m=BAND, n=FILTERS, src_stride=BAND, dst_stride=FILTERS, relu=1, unit_flag=3
ENDFOR
