"""Where pictures go: a window or a video file."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import imageio_ffmpeg
import pygame

from arcadeq.errors import ArcadeqError

type Present = Callable[[], None]
GIF_FRAMES_PER_SECOND = 20


class WindowClosed(Exception):  # noqa: N818
    """The viewer has seen enough."""


class Window:
    def __init__(self, advice: str = "Use --record FILE.mp4 instead.") -> None:
        with contextlib.suppress(pygame.error):
            pygame.display.init()
        # With no display, SDL falls back to a driver that shows nothing.
        hidden = not pygame.display.get_init() or (
            pygame.display.get_driver() in ("offscreen", "dummy") and "SDL_VIDEODRIVER" not in os.environ
        )
        if hidden:
            raise ArcadeqError(f"There is no display to open a window on. {advice}")

    @contextlib.contextmanager
    def showing(
        self, surface: pygame.Surface, frames_per_second: float, notice: Callable[[pygame.Event], None] | None = None
    ) -> Iterator[Present]:
        window, clock = (pygame.display.set_mode(surface.size, pygame.SCALED | pygame.RESIZABLE), pygame.Clock())
        pygame.display.set_caption("arcadeq")

        def present() -> None:
            for event in pygame.event.get():
                if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                    raise WindowClosed
                if notice:
                    notice(event)
            window.blit(surface)
            pygame.display.flip()
            clock.tick(frames_per_second)

        try:
            with contextlib.suppress(WindowClosed):
                yield present
        finally:
            pygame.display.quit()


class Recording:
    def __init__(self, path: Path) -> None:
        self._path, self._is_gif = path, path.suffix.lower() == ".gif"
        if path.suffix.lower() not in (".mp4", ".gif") or path.is_dir():
            raise ArcadeqError(f"--record takes a file that ends in .mp4 or .gif, not {path}.")
        if not path.parent.is_dir():
            raise ArcadeqError(f"Cannot record to {path}: there is no folder {path.parent}.")

    @contextlib.contextmanager
    def showing(self, surface: pygame.Surface, frames_per_second: float) -> Iterator[Present]:
        # ffmpeg reads options and protocols into file names, so it only ever sees ours.
        with tempfile.TemporaryDirectory() as scratch:
            video = Path(scratch, "video.mp4")
            lossless = {"codec": "libx264rgb", "pix_fmt_out": "rgb24"} if self._is_gif else {}
            quality = ["-crf", "0", "-preset", "ultrafast"] if self._is_gif else ["-crf", "20", "-preset", "veryfast"]
            writer = imageio_ffmpeg.write_frames(
                str(video),
                surface.size,
                fps=frames_per_second,
                quality=None,
                macro_block_size=2,
                output_params=quality,
                **lossless,
            )
            with contextlib.closing(writer):
                writer.send(None)
                yield lambda: writer.send(pygame.image.tobytes(surface, "RGB"))
            shutil.move(_to_gif(video) if self._is_gif else video, self._path)


def _to_gif(video: Path) -> Path:
    """In two passes, because one would hold every frame in memory until the palette is known."""
    palette, gif = video.with_suffix(".png"), video.with_suffix(".gif")
    ffmpeg = [imageio_ffmpeg.get_ffmpeg_exe(), "-nostdin", "-loglevel", "error", "-i", str(video)]
    slower = f"fps={GIF_FRAMES_PER_SECOND}"
    subprocess.run([*ffmpeg, "-vf", f"{slower},palettegen", palette], check=True)
    subprocess.run([*ffmpeg, "-i", palette, "-lavfi", f"{slower}[v];[v][1]paletteuse=dither=none", gif], check=True)
    return gif
