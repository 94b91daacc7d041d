"""The base of every operator that is quick enough to need no job."""

from bpy.types import Context, Operator

from ..core.errors import InputError, describe


class InstantOperator(Operator):
    """Acts at once, as one undo step, and reports bad input without a traceback."""

    bl_options = {"UNDO"}

    def act(self, context: Context) -> str | None:
        """Do the work, and return what to tell the user, if anything."""
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        try:
            message = self.act(context)
        except (InputError, OSError) as error:
            self.report({"ERROR"}, describe(error))
            return {"CANCELLED"}
        if message:
            self.report({"INFO"}, message)
        if context.area:
            context.area.tag_redraw()
        return {"FINISHED"}
