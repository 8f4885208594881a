;;;; Records: names for the items of an object. Needs only backquote.

;; Each field becomes a macro, so a name costs nothing at run time. After
;;   (%defrecord point
;;     %point-x
;;     %point-y)
;; (%point-y p) expands into (%ref p 1), and SETF of it into (%set p 1 new), as does
;; (%point-y p new), which is for the files that SETF itself is made of. (%make 'point 3 4) makes
;; one. The machine finds the fields by their layout: one to a line, with no blank line among them.
(defmacro %defrecord (kind &rest fields)
  `(%define-fields ',fields 0 ',(if (eq kind 'symbol) '(%slot %slot) '(%ref %set))))

(defun %define-fields (fields index accessors)
  (if fields
      (progn (%slot (car fields) 2
                    (%lambda (%field form scope one) 3 nil
                      `(,(car (if (cdr (cdr form)) (cdr accessors) accessors))
                        ,(car (cdr form)) ,index ,@(cdr (cdr form)))))
             (%define-fields (cdr fields) (+ index 1) accessors))
      nil))

(defun %field-p (name)
  (and (%namep name) (%symbol-expander name)
       (eq (car (%parameters (%symbol-expander name))) '%field)))

;; A symbol is the machine's own record, with a slot for each thing that a name can mean.
(%defrecord symbol
  %symbol-value
  %symbol-function
  %symbol-expander                      ; its macro or compiler macro
  %symbol-primitive                     ; what is called when the primitive of this name declines
  %symbol-setter                        ; see places.lisp
  %symbol-type
  %symbol-expansion                     ; as a symbol macro, in a list
  %symbol-mark                          ; special, constant, lambda keyword or definer
  %symbol-notes)                        ; see %NOTE

(defsetf %slot %slot)

(defmacro %create (kind &rest fields-and-values)
  "Make a record of up to twelve fields, as in (%create point %point-y 4). The others are NIL."
  (if fields-and-values
      `(%let (%record) ((%create ,kind ,@(cdr (cdr fields-and-values))))
         (progn (,(car fields-and-values) %record ,(car (cdr fields-and-values))) %record))
      `(%resize (%object ',kind) 12 nil)))
