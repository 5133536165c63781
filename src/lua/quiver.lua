---@meta quiver
-- Annotations for the Lua language server. This file is never run.

---A component's or an event's value. One from an entity reads and writes that entity.
---@class quiver.Value
---@field [string] any

---A component, an event, a relation or a state. Call it to make a value.
---@class quiver.Type
---@field name string
---@overload fun(fields?: any): quiver.Value

---A kind such as "int", a list of names, a table of fields or a type. A field may also be an array, as
---"string[4]" or { kind, 4 }, or a list of any length, as "entity[]" or { kind, "[]" }.
---@alias quiver.Fields string|table

---@class quiver.Pattern
---@alias quiver.Matcher quiver.Pattern|string|number|boolean|table|fun(value: any): boolean?
---@alias quiver.Types quiver.Type|quiver.Type[]
---@alias quiver.Filter quiver.Type|{ [integer]: quiver.Type, without: quiver.Types? }

---An entity, or { entity, Component }, or { entity, State, matcher }. The entity is qv.world if left out.
---A link is { source, Relation, target }.
---@alias quiver.Owner table

---@alias quiver.Reaction fun(e: quiver.Entity, value: any, other: any)
---@alias quiver.LinkReaction fun(source: quiver.Entity, target: quiver.Entity, value: any, before: any)
---@alias quiver.Hook fun(e: quiver.Entity, value: any, despawning: boolean)
---@alias quiver.Owned { owner: quiver.Owner? }
---@alias quiver.Timed { owner: quiver.Owner?, transient: boolean?, clock: quiver.Clock? }
---@alias quiver.Eased { ease: string?, owner: quiver.Owner?, transient: boolean?, clock: quiver.Clock? }
---@alias quiver.Named { owner: quiver.Owner?, name: string? }

---@class quiver.ObserverOptions
---@field name? string for reports
---@field priority? integer the highest runs first
---@field once? boolean
---@field catch_up? boolean first hear of what exists already
---@field mirror? boolean also hear what a load changes; it may write only transient types
---@field transient? boolean a save leaves it out
---@field owner? quiver.Owner
---@field with? quiver.Types
---@field without? quiver.Types
---@field when? table { State, matcher }, with an entity or qv.any in front if it is not the world's
---@field delivery? "both"|"broadcast"|"targeted"
---@field aimed? quiver.Type
---@field family_limit? integer

---@class quiver.SendOptions
---@field settled? boolean wait until the reactions have run out
---@field aimed? quiver.Types
---@field to? quiver.Entity[] for qv.emit

---@class quiver.Notice
---@field kind string
---@field entity quiver.Entity?
---@field target quiver.Entity?
---@field type quiver.Type?
---@field despawning boolean
---@field reentry boolean
---@field restored boolean part of a load's net difference
---@field tree integer
---@field origin integer

---@class quiver.Handle
---@field alive boolean
---@field cancel fun(self): boolean

---@class quiver.Timer: quiver.Handle
---@field left number?
---@field period number? nil if it does not repeat
---@field paused boolean
---@field restart fun(self, seconds: number): boolean
---@field pause fun(self): boolean
---@field resume fun(self): boolean
---@field fire fun(self): boolean

---@class quiver.Tween: quiver.Handle
---@field left number?
---@field paused boolean
---@field pause fun(self): boolean
---@field resume fun(self): boolean
---@field finish fun(self): boolean

---@class quiver.Clock
---@field id integer which a component may hold, for qv.find_clock
---@field now number
---@field scale number
---@field paused boolean
---@field alive boolean
---@field pause fun(self): boolean
---@field resume fun(self): boolean
---@field cancel fun(self): boolean

---@class quiver.Observer: quiver.Handle
---@field pause fun(self): boolean
---@field resume fun(self): boolean
---@field run fun(self, e: quiver.Entity?): boolean
---@field drop fun(self, kind: string, ...): quiver.Observer
---@field on fun(self, ...): quiver.Observer
---@field on_add fun(self, ...): quiver.Observer
---@field on_change fun(self, ...): quiver.Observer
---@field on_remove fun(self, ...): quiver.Observer
---@field on_link fun(self, ...): quiver.Observer
---@field on_relink fun(self, ...): quiver.Observer
---@field on_unlink fun(self, ...): quiver.Observer
---@field on_dying fun(self, e: quiver.Entity?): quiver.Observer
---@field on_despawn fun(self, e: quiver.Entity?): quiver.Observer
---@field on_disable fun(self, e: quiver.Entity?): quiver.Observer
---@field on_enable fun(self, e: quiver.Entity?): quiver.Observer
---@field on_match fun(self, ...): quiver.Observer
---@field on_unmatch fun(self, ...): quiver.Observer
---@field on_enter fun(self, ...): quiver.Observer
---@field on_exit fun(self, ...): quiver.Observer
---@field on_transition fun(self, ...): quiver.Observer

---@class quiver.Signal: quiver.Handle
---@field value any writing a table back counts as a change
---@field peek fun(self): any
---@field try fun(self): any, string? # nil and the reason, for a computed that fails
---@field tween fun(self, to: number|table, seconds: number, options: quiver.Eased?): quiver.Tween

---@class quiver.List: quiver.Handle
---@field [integer] any
---@field insert fun(self, item: any, row: integer?): boolean
---@field update fun(self, item: any): boolean
---@field remove fun(self, row: integer?): boolean
---@field move fun(self, from: integer, to: integer): boolean
---@field assign fun(self, items: any[]): boolean
---@field find fun(self, key: any): integer?
---@field watch fun(self, watcher: quiver.Watcher, options: quiver.Owned?): quiver.Handle
---@field view fun(self, options: quiver.ViewOptions?): quiver.List
---@field try fun(self): quiver.List?, string? # nil and the reason, for a view that has failed
---@field count fun(self, options: quiver.Owned?): quiver.Signal
---@field sum fun(self, what: quiver.Measure?, options: quiver.Owned?): quiver.Signal
---@field min fun(self, what: quiver.Measure?, options: quiver.Owned?): quiver.Signal
---@field max fun(self, what: quiver.Measure?, options: quiver.Owned?): quiver.Signal

---@class quiver.ViewOptions: quiver.Owned
---@field filter? fun(item: any): any
---@field before? fun(a: any, b: any): any

---@alias quiver.Measure string|fun(item: any): number?

---@alias quiver.Change "inserted"|"removed"|"moved"|"updated"
---@alias quiver.Watcher fun(change: quiver.Change, row: integer, item: quiver.Signal, from: integer)

---@class quiver.State
---@field [1] string its name
---@field parent? string
---@field initial? string the descendant to enter in place of its first child
---@field parallel? boolean its children are all active together
---@field final? boolean
---@field defer? quiver.Type|quiver.Type[] events to keep until it is left
---@field history? "none"|"shallow"|"deep"
---@field enter? fun(e: quiver.Entity)
---@field update? fun(e: quiver.Entity, dt: number)
---@field exit? fun(e: quiver.Entity)
---@field run? fun(e: quiver.Entity): string? a coroutine

---@class quiver.Transition
---@field from? string
---@field to? string|string[] with none, only the action runs
---@field on? any an event, a list of events, or qv.any
---@field done? boolean|string waits for `from`, or the named state, to be done
---@field after? number
---@field when? fun(e: quiver.Entity, event: any, type: quiver.Type?): boolean?
---@field action? fun(e: quiver.Entity, event: any, type: quiver.Type?)
---@field internal? boolean `from` is not left
---@field initial? boolean it is the `initial` of `from`, or of the chart

---@class quiver.Chart
---@field [integer] quiver.State|string
---@field transitions? quiver.Transition[]
---@field changed? fun(e: quiver.Entity, from: string?, to: string)
---@field rate? integer steps a second: 60, or 0 to step it yourself
---@field clock? quiver.Clock
---@field history? integer
---@field observed? boolean its states can be observed and queried, and can own things
---@field owner? quiver.Owner

---@class quiver.Machine: quiver.Handle
---@field step fun(self, dt: number): boolean
---@field count fun(self, state: string?): integer
---@field each fun(self, state: string?): fun(): quiver.Entity

---What entity[Machine] gives.
---@class quiver.Member
---@field state string?
---@field states string[] the innermost state of each region
---@field previous string?
---@field time number seconds in its innermost state
---@field paused boolean
---@field running boolean
---@field is fun(self, state: string): boolean
---@field change fun(self, state: string): boolean
---@field force fun(self, state: string): boolean
---@field jump fun(self, state: string): boolean
---@field raise fun(self, event: quiver.Value|quiver.Type): boolean
---@field back fun(self): boolean
---@field restart fun(self): boolean
---@field pause fun(self): boolean
---@field resume fun(self): boolean
---@field enable fun(self): boolean
---@field disable fun(self): boolean

---@class quiver.Image
---@field restore fun(self): boolean # For an image of the world.
---@field spawn fun(self, options: { parent: quiver.Entity? }?): quiver.Entity? # For an image of an entity.
---@field close fun(self)

---@alias quiver.Delayed quiver.Value|quiver.Type|fun(e: quiver.Entity)

---@class quiver.Entity
---@field [quiver.Type] any
---@field [quiver.Machine] quiver.Member|boolean|nil
---@field id integer
---@field alive boolean
---@field dying boolean
---@field enabled boolean
---@field name string?
---@field parent quiver.Entity?
---@field children quiver.Entity[]
---@field has fun(self, ...: quiver.Type): boolean
---@field is fun(self, type: quiver.Type, matcher: quiver.Matcher?): boolean
---@field set fun(self, ...: quiver.Value|quiver.Type): boolean
---@field update fun(self, type: quiver.Type, fields: table|fun(value: any): any): boolean
---@field remove fun(self, type: quiver.Type): boolean
---@field despawn fun(self): boolean
---@field emit fun(self, event: quiver.Value|quiver.Type, options: quiver.SendOptions?): boolean
---@field link fun(self, relation: quiver.Value|quiver.Type, target: quiver.Entity): boolean
---@field unlink fun(self, relation: quiver.Type, target: quiver.Entity?): boolean # every target, if none is given
---@field linked fun(self, relation: quiver.Type, target: quiver.Entity): any
---@field target fun(self, relation: quiver.Type): quiver.Entity?, any # the first, and its link's value
---@field targets fun(self, relation: quiver.Type): fun(): quiver.Entity, any
---@field sources fun(self, relation: quiver.Type): fun(): quiver.Entity, any
---@field count_targets fun(self, relation: quiver.Type): integer
---@field count_sources fun(self, relation: quiver.Type): integer
---@field on_link fun(self, relation: quiver.Type, run: quiver.LinkReaction, options: table?): quiver.Observer
---@field on_relink fun(self, relation: quiver.Type, run: quiver.LinkReaction, options: table?): quiver.Observer
---@field on_unlink fun(self, relation: quiver.Type, run: quiver.LinkReaction, options: table?): quiver.Observer
---@field tie fun(self, owner: quiver.Owner): boolean
---@field move_before fun(self, sibling: quiver.Entity?): boolean
---@field keep fun(self, state: quiver.Type): boolean
---@field reenter fun(self, state: quiver.Type): boolean
---@field after fun(self, seconds: number, what: quiver.Delayed, options: quiver.Timed?): quiver.Timer
---@field every fun(self, seconds: number, what: quiver.Delayed, options: quiver.Timed?): quiver.Timer
---@field set_after fun(self, seconds: number, value: quiver.Value|quiver.Type, options: quiver.Timed?): quiver.Timer
---@field remove_after fun(self, seconds: number, type: quiver.Type, options: quiver.Timed?): quiver.Timer
---@field despawn_after fun(self, seconds: number, options: quiver.Timed?): quiver.Timer
---@field tween fun(self, type: quiver.Type, to: number|table, seconds: number, options: quiver.Eased?): quiver.Tween
---@field put_away fun(self, key: string): boolean
---@field start fun(self, routine: fun(e: quiver.Entity), options: quiver.Timed?): quiver.Handle
---@field on fun(self, type: quiver.Type, run: quiver.Reaction, options: table?): quiver.Observer
---@field on_add fun(self, type: quiver.Type, run: quiver.Reaction, options: table?): quiver.Observer
---@field on_change fun(self, type: quiver.Type, run: quiver.Reaction, options: table?): quiver.Observer
---@field on_remove fun(self, type: quiver.Type, run: quiver.Reaction, options: table?): quiver.Observer
---@field on_dying fun(self, run: quiver.Reaction, options: table?): quiver.Observer
---@field on_despawn fun(self, run: quiver.Reaction, options: table?): quiver.Observer
---@field on_disable fun(self, run: quiver.Reaction, options: table?): quiver.Observer
---@field on_enable fun(self, run: quiver.Reaction, options: table?): quiver.Observer
---@field on_match fun(self, filter: quiver.Filter, run: quiver.Reaction, options: table?): quiver.Observer
---@field on_unmatch fun(self, filter: quiver.Filter, run: quiver.Reaction, options: table?): quiver.Observer
---@field on_enter fun(self, state: quiver.Type, ...): quiver.Observer
---@field on_exit fun(self, state: quiver.Type, ...): quiver.Observer
---@field on_transition fun(self, state: quiver.Type, ...): quiver.Observer

---@alias quiver.TypeTrigger
---| fun(type: quiver.Type|quiver.Pattern, run: quiver.Reaction, options: quiver.ObserverOptions?): quiver.Observer
---@alias quiver.LinkTrigger
---| fun(relation: quiver.Type|quiver.Pattern, run: quiver.LinkReaction, options: table?): quiver.Observer
---| fun(relation: quiver.Type, target: quiver.Entity, run: quiver.LinkReaction, options: table?): quiver.Observer
---@alias quiver.EndTrigger fun(run: quiver.Reaction, options: quiver.ObserverOptions?): quiver.Observer
---@alias quiver.MatchTrigger
---| fun(filter: quiver.Filter, run: quiver.Reaction, options: quiver.ObserverOptions?): quiver.Observer
---@alias quiver.Comparison fun(operand: any): quiver.Pattern
---@alias quiver.Combination fun(...: quiver.Matcher): quiver.Pattern
---@alias quiver.Delay fun(seconds: number, what: quiver.Delayed, options: quiver.Timed?): quiver.Timer

---For a reload: the new name of each field or constant that has been renamed.
---@alias quiver.Renames table<string, string>

---@class quiver.TypeOptions
---@field default? any what the fields are when they are left out
---@field transient? boolean
---@field rename? quiver.Renames
---@field drop? string[]
---@field export? boolean in a mod, it keeps its plain name

---@class quiver.Substate
---@field export? boolean
---@field parent quiver.Type
---@field during? quiver.Matcher
---@field initial? any
---@field strict? boolean
---@field rename? quiver.Renames
---@field drop? string[]

---@class quiver
---@field Client quiver.Type each client of a server has it: { address, connected }
---@field Room quiver.Type
---@field Pending quiver.Type an applicant that has yet to be let in
---@field Watches quiver.Type links a client to a further room that it sees
---@field Sight quiver.Type { from, radius } for a client
---@field Password quiver.Type pool work under the `quiver` command: { password, hash, matches }
---@field version string
---@field real_time quiver.Clock is never paused or scaled
---@field world quiver.Entity holds the resources and the global states
---@field types table<string, quiver.Type> every type, the game's own included
---@field any quiver.Pattern
---@field kept table outlasts a reload
---@field reloading boolean whether start-up code is running for a reload
---@field mod quiver.Owner|false ends when this mod is unloaded; false in a script that is no mod
---@field Name quiver.Type
---@field Parent quiver.Type
---@field Disabled quiver.Type
---@field PutAway quiver.Type on each entity that qv.put_away is about to despawn
---@field Saved quiver.Type follows qv.save, with `name` and `error`
---@field Loaded quiver.Type follows qv.load, with `name` and `error`
---@field on quiver.TypeTrigger # Hears an event: run(entity, event). The entity is nil for a broadcast.
---@field on_add quiver.TypeTrigger # run(entity, value)
---@field on_change quiver.TypeTrigger # run(entity, now, before)
---@field on_remove quiver.TypeTrigger # run(entity, value), before the component goes.
---@field on_link quiver.LinkTrigger # run(source, target, value)
---@field on_relink quiver.LinkTrigger # run(source, target, now, before)
---@field on_unlink quiver.LinkTrigger # run(source, target, value), before the link goes.
---@field on_dying quiver.EndTrigger # run(entity), while it is still whole.
---@field on_despawn quiver.EndTrigger # run(entity), once it is gone.
---@field on_disable quiver.EndTrigger # run(entity)
---@field on_enable quiver.EndTrigger # run(entity)
---@field on_match quiver.MatchTrigger # run(entity), when it starts to fit.
---@field on_unmatch quiver.MatchTrigger # run(entity), when it stops fitting.
---@field ne quiver.Comparison
---@field lt quiver.Comparison
---@field le quiver.Comparison
---@field gt quiver.Comparison
---@field ge quiver.Comparison
---@field one_of quiver.Combination
---@field all_of quiver.Combination
---@field none_of quiver.Combination
---@field always quiver.Combination # Fires even when the value on the other side of the transition fits too.
---@field after quiver.Delay
---@field every quiver.Delay
local qv = {}

---With no fields it is a tag.
---@param name string
---@param fields? quiver.Fields
---@param options? quiver.TypeOptions|{ skip_equal: boolean? }
---@return quiver.Type
function qv.component(name, fields, options) end

---@param name string
---@param fields? quiver.Fields
---@param options? quiver.TypeOptions|{ bubbles: (boolean|quiver.Type)? }
---@return quiver.Type
function qv.event(name, fields, options) end

---A kind of link between entities.
---@param name string
---@param fields? quiver.Fields
---@param options? quiver.TypeOptions|{ exclusive: boolean?, acyclic: boolean?, despawn_source: boolean? }
---@return quiver.Type
function qv.relation(name, fields, options) end

---A component whose writes become transitions.
---@param name string
---@param fields quiver.Fields
---@param options? quiver.TypeOptions
---@return quiver.Type
function qv.state(name, fields, options) end

---A state that exists only while its parent matches.
---@param name string
---@param fields quiver.Fields
---@param rule quiver.Substate
---@return quiver.Type
function qv.substate(name, fields, rule) end

---A state that is a function of others, and is absent where that gives nil.
---@param name string
---@param fields quiver.Fields
---@param sources quiver.Types
---@param compute fun(...): any
---@param options? { export: boolean? }
---@return quiver.Type
function qv.computed_state(name, fields, sources, compute, options) end

---A component that is a function of the world, and is absent where that gives nil.
---@param name string
---@param fields quiver.Fields?
---@param options { with: quiver.Types, without: quiver.Types?, export: boolean? }
---@param derive fun(e: quiver.Entity): any
---@return quiver.Type
function qv.derived(name, fields, options, derive) end

---Takes a name, components and machines, and last a table with `parent` or `owner`; all optional.
---@param ... string|quiver.Value|quiver.Type|quiver.Machine|{ parent: quiver.Entity?, owner: quiver.Owner? }
---@return quiver.Entity
function qv.spawn(...) end

---@param name string
---@return quiver.Entity?
function qv.find(name) end

---The living entity with this id.
---@param id integer
---@return quiver.Entity?
function qv.entity(id) end

---A value that lasts, and that changes nothing else when it is changed.
---@param value any
---@return any
function qv.copy(value) end

---Broadcasts an event, or sends it to each of `options.to`.
---@param event quiver.Value|quiver.Type
---@param options? quiver.SendOptions
---@return boolean
function qv.emit(event, options) end

---Nothing reacts until the function has returned.
---@param body function
---@param ... any
---@return any ...
function qv.batch(body, ...) end

---A batch that a failed write, a veto or an error cancels. Gives true and the results, or false and why.
---@param body function
---@return boolean, any ...
function qv.atomic(body) end

---`done` is given what the call would have returned, and lets it be queued.
---@alias quiver.TrialOptions { done: function? }

---Runs a function and all that it causes, and keeps that unless it is vetoed. Gives true and the
---results, or false and why.
---@param body function
---@param look? function runs after the rules, and is given the body's results
---@param options? quiver.TrialOptions
---@return boolean?, any ...
---@overload fun(body: function, options: quiver.TrialOptions): boolean?, any
function qv.try(body, look, options) end

---As qv.try, but nothing is kept. Gives the look's results, or nil and why.
---@param body function
---@param look? function
---@param options? quiver.TrialOptions
---@return any ...
function qv.preview(body, look, options) end

---Refuses the innermost trial or block. The caller runs on to its end.
---@param reason? string
function qv.veto(reason) end

---@return boolean
function qv.in_trial() end

---In a look: whether a routine would have started, woken or been cancelled.
---@return boolean
function qv.held_routines() end

---In a look: an event that the trial's body sent, as amended, whether it was stopped, and its target.
---@param position? integer
---@return any, boolean?, quiver.Entity?
function qv.sent(position) end

---@class quiver.History: quiver.Handle
---@field undo_count integer
---@field redo_count integer
---@field step fun(self, body: function, options?: { merge: boolean?, done: function? }): boolean?, any
---@field undo fun(self, options?: quiver.TrialOptions): boolean?, integer|string
---@field redo fun(self, options?: quiver.TrialOptions): boolean?, integer|string
---@field clear fun(self, options?: quiver.TrialOptions): boolean?

---Keeps steps that can be undone and redone.
---@param options? { types: quiver.Types?, top: quiver.Entity?, limit: integer?, owner: quiver.Owner? }
---@return quiver.History
function qv.history(options) end

---Tags the writes that follow, and all that they cause. Gives the previous tag.
---@param origin integer
---@return integer
function qv.set_origin(origin) end

---@class quiver.Changes: quiver.Handle
---@field count integer

---Lists the entities whose component is added or changed, for the option `changed` of `qv.each`.
---@param component quiver.Type
---@param options? { name: string?, mirror: boolean?, owner: quiver.Owner? }
---@return quiver.Changes
function qv.changes(component, options) end

---Visits the entities that have these components. A last table may say `without`.
---@param ... quiver.Type|{ without: quiver.Types?, include_disabled: boolean?, changed: quiver.Changes? }
---@return fun(): quiver.Entity, ...
function qv.each(...) end

---@param ... quiver.Type|{ without: quiver.Types?, include_disabled: boolean? }
---@return integer
function qv.count(...) end

---run(entity, new, old)
---@param state quiver.Type
---@param matcher quiver.Matcher
---@param run quiver.Reaction
---@param options? quiver.ObserverOptions
---@return quiver.Observer
---@overload fun(state: quiver.Type, run: quiver.Reaction, options?: quiver.ObserverOptions): quiver.Observer
function qv.on_enter(state, matcher, run, options) end

---run(entity, old, new)
---@param state quiver.Type
---@param matcher quiver.Matcher
---@param run quiver.Reaction
---@param options? quiver.ObserverOptions
---@return quiver.Observer
---@overload fun(state: quiver.Type, run: quiver.Reaction, options?: quiver.ObserverOptions): quiver.Observer
function qv.on_exit(state, matcher, run, options) end

---run(entity, new, old)
---@param state quiver.Type
---@param from quiver.Matcher?
---@param to quiver.Matcher?
---@param run quiver.Reaction
---@param options? quiver.ObserverOptions
---@return quiver.Observer
---@overload fun(state: quiver.Type, run: quiver.Reaction, options?: quiver.ObserverOptions): quiver.Observer
function qv.on_transition(state, from, to, run, options) end

---An observer with no trigger yet.
---@param run quiver.Reaction
---@param options? quiver.ObserverOptions
---@return quiver.Observer
function qv.observer(run, options) end

---What the running observer is hearing.
---@return quiver.Notice
function qv.notice() end

---No further observer hears this event.
function qv.stop() end

---No ancestor hears this event.
function qv.stop_bubbling() end

---@param component quiver.Type
---@return boolean
function qv.aimed_at(component) end

---Hooks run inside the write, before any observer. They add to those that the type has already.
---@param component quiver.Type
---@param hooks table<"add"|"replace"|"insert"|"despawn"|"remove", quiver.Hook>
---@param options? quiver.Owned
---@return quiver.Handle
function qv.hook(component, hooks, options) end

---Calls the function when the owner ends.
---@param owner quiver.Owner
---@param run fun()
---@return quiver.Handle
function qv.cleanup(owner, run) end

---The function gives true to fire, false not to, or nil to try the next pattern.
---@param verdict fun(value: any, other: any): boolean?
---@return quiver.Pattern
function qv.judge(verdict) end

---@param initial any
---@param options? quiver.Named
---@return quiver.Signal
function qv.signal(initial, options) end

---@param compute fun(): any
---@param options? quiver.Named
---@return quiver.Signal
function qv.computed(compute, options) end

---Runs again whenever what it read has changed. It may return a function that cleans up.
---@param run fun(): function?
---@param options? quiver.Named
---@return quiver.Handle
function qv.effect(run, options) end

---@param body function
---@param ... any
---@return any ...
function qv.untracked(body, ...) end

---@param item quiver.Fields
---@param options? { key: string?, owner: quiver.Owner? }
---@return quiver.List
function qv.list(item, options) end

---A list of entities that keeps itself.
---@param filter quiver.Filter
---@param options? { filter: function?, before: function?, owner: quiver.Owner?, include_disabled: boolean? }
---@return quiver.List
function qv.live_list(filter, options) end

---@class quiver.Search
---@field with? quiver.Types
---@field without? quiver.Types
---@field except? quiver.Entity
---@field include_disabled? boolean
---@field radius? number # For `nearest` alone.

---@alias quiver.Found fun(): quiver.Entity?

---@class quiver.Grid: quiver.Handle
---@field within fun(self, x: number, y: number, radius: number, options: quiver.Search?): quiver.Found
---@field in_box fun(self, x: number, y: number, x2: number, y2: number, options: quiver.Search?): quiver.Found
---@field nearest fun(self, x: number, y: number, options: quiver.Search?): quiver.Entity?

---Finds entities by two fields of a component, which are `x` and `y` unless it is told otherwise.
---@param position quiver.Type
---@param options { cell: number, x: string?, y: string?, owner: quiver.Owner? }
---@return quiver.Grid
function qv.grid(position, options) end

---Seconds on the world's clock.
---@return number
function qv.now() end

---Makes a clock, or finds the one of that name. It gives nil if the owner or what it follows is gone.
---@param options? { name: string?, follows: quiver.Clock?, owner: quiver.Owner? }
---@return quiver.Clock
function qv.clock(options) end

---@param name_or_id string|integer
---@return quiver.Clock?
function qv.find_clock(name_or_id) end

---@param rate number
---@param run fun(dt: number)
---@param options? { owner: quiver.Owner?, when: table?, transient: boolean?, clock: quiver.Clock? }
---@return quiver.Handle
function qv.tick(rate, run, options) end

---Runs the function in the host's tick. The highest priority runs first.
---@param run fun(dt: number)
---@param options? { priority: integer?, every: integer?, owner: quiver.Owner?, when: table?, transient: boolean? }
---@return quiver.Handle
function qv.system(run, options) end

---Runs the function as a routine, which can wait.
---@param routine fun()
---@param options? quiver.Timed
---@return quiver.Handle
function qv.start(routine, options) end

---Waits a frame, some seconds, for an event, a tween, work or a condition. A timeout gives nil or false.
---@param what? number|quiver.Type|quiver.Tween|quiver.Work|fun(): any
---@param timeout? number
---@return any
function qv.wait(what, timeout) end

---Runs routines until one ends, and gives its position.
---@param ... function
---@return integer
function qv.race(...) end

---Runs routines until all have ended.
---@param ... function
function qv.together(...) end

---With no chart, it finds one of the game's own.
---@param name string
---@param chart? quiver.Chart
---@return quiver.Machine
function qv.machine(name, chart) end

---Under `quiver run`, and in the stock interpreter.
---@param status? integer
function qv.quit(status) end

---Under `quiver run`: starts reading standard input, and gives the events Line and EndOfInput.
---@return quiver.Type, quiver.Type
function qv.input() end

---Copies the world, or an entity and its descendants, into memory. Call it first thing in a timer or a tick.
---@param top? quiver.Entity
---@return quiver.Image? image
---@return string? refusal
function qv.capture(top) end

---In a routine, waits until all that has been done is in the database. With none it goes on at once.
---@return boolean? stored
---@return string? why
function qv.wait_stored() end

---Once the loop's turn is over, keeps an entity and its descendants in the database, and despawns them.
---@param entity quiver.Entity
---@param key string
---@return boolean alive
function qv.put_away(entity, key) end

---In a routine, brings back what was put away and frees its key. Gives only nil if there is nothing.
---@param key string
---@param options? { parent?: quiver.Entity }
---@return quiver.Entity? top
---@return string? why
function qv.fetch(key, options) end

---Saves to a slot once the loop's turn is over, and then broadcasts qv.Saved.
---@param name string
function qv.save(name) end

---Loads a slot once the loop's turn is over, and then broadcasts qv.Loaded.
---@param name string
function qv.load(name) end

---@class quiver.Work: quiver.Handle

---Starts pool work that the host offers. qv.wait gives its answer, or nil and "timeout" or "cancelled".
---@param question quiver.Value
---@param options? quiver.Owned
---@return quiver.Work
function qv.work(question, options) end

---@alias quiver.Admission fun(client: quiver.Entity, credentials: string, address: string): boolean?, string?

---@class quiver.ServerOptions
---@field shared? quiver.Type[]
---@field owner_only? quiver.Type[]
---@field groups? { relation: quiver.Type, types: quiver.Type[] }[]
---@field position? quiver.Type what has it is seen only from within `radius`
---@field radius? number
---@field margin? number
---@field x? string
---@field y? string
---@field inputs? quiver.Type[]
---@field without_trials? boolean inputs are plain events, so what a rule did before it failed stays done
---@field replies_at_once? boolean replies do not wait for the database
---@field tick? quiver.Handle from qv.tick
---@field host? string
---@field port? integer
---@field folder? string
---@field certificate? string
---@field private_key? string
---@field origins? string[]
---@field authenticate? quiver.Admission decides at once
---@field login? quiver.Admission runs as a routine, so it can wait
---@field owner? quiver.Owner
---@field client_limit? integer
---@field rate_limit? integer
---@field message_limit? integer
---@field backlog_limit? integer
---@field heartbeat? number
---@field grace? number

---@class quiver.Server: quiver.Handle
---@field port integer

---Serves the world on WebSocket. Its clients stay through a reload.
---@param options quiver.ServerOptions
---@return quiver.Server
function qv.serve(options) end

---@class quiver.Request
---@field reply fun(self: quiver.Request, value?: quiver.Value): boolean
---@field refuse fun(self: quiver.Request, reason: string): boolean

---Gives the reply to the request whose rules are running its value.
---@param value? quiver.Value
---@return boolean
function qv.reply(value) end

---Has the running request wait for an answer.
---@return quiver.Request
function qv.reply_later() end

---Despawns a client or an applicant, which is told the reason.
---@param client quiver.Entity
---@param reason? string
---@return boolean
function qv.dismiss(client, reason) end

---Under `quiver test`: declares a test.
---@param name string
---@param body fun()
function qv.test(name, body) end

---In a test's body: lets time pass, and runs all that is due meanwhile.
---@param seconds? number
function qv.advance(seconds) end

---In the stock interpreter: runs the loop, for this long or until nothing is left to wait for.
---@param seconds? number
function qv.run(seconds) end

---In the stock interpreter: loads or reloads a script.
---@param path string
---@return boolean
function qv.load_script(path) end

return qv
