;;;; Places: SETF and its kin.
;;;; A symbol's SETF slot holds the name of an updater, which takes the place's arguments and the
;;;; new value, or a function from a place and a scope to the five values of GET-SETF-EXPANSION.

(defun %variable-p (place scope)
  (and (not (consp place)) (not (%symbol-macro place scope))))

(defun %place-expander (place scope)
  (and (%namep (car place)) (not (%local-operator (car place) scope)) (%symbol-setter (car place))))

(defun get-setf-expansion (place &optional scope)
  "Return temporaries, their values, store variables, a storing form and a reading form."
  (let ((expander (and (consp place) (%place-expander place scope))) (store (%temp)))
    (cond ((%variable-p place scope) (values nil nil (list store) `(setq ,place ,store) place))
          ((functionp expander) (funcall expander place scope))
          ((and (not expander) (%macro-form-p place scope))
           (get-setf-expansion (macroexpand-1 place scope) scope))
          (t (%call-expansion place
                              (list store)
                              (lambda (arguments)
                                (if expander
                                    `(,expander ,@arguments ,store)
                                    `(funcall #'(setf ,(car place)) ,store ,@arguments))))))))

(defun %call-expansion (place stores storer)
  "Expand a PLACE that is a call. STORER makes the storing form from the call's arguments."
  (let* ((temps nil)
         (forms nil)
         (arguments (%map (lambda (form)
                            (if (or (%fixnump form) (keywordp form))
                                form
                                (progn (push form forms) (car (push (%temp) temps)))))
                          (cdr place))))
    (values (%reverse-onto temps nil) (%reverse-onto forms nil) stores
            (funcall storer arguments) (cons (car place) arguments))))

(defun %with-temporaries (temps forms body)
  "They are bound in order, but all at once, which is faster, unless one's form needs another."
  `(,(if (%mentions-p temps forms nil) 'let* 'let) ,(mapcar 'list temps forms) ,body))

(defun %store-form (stores value setter)
  (if (and stores (not (cdr stores)))
      `(let ((,(car stores) ,value)) ,setter)
      `(multiple-value-bind ,stores ,value ,setter)))

(defun %modify (place scope function)
  "Return a form that sets PLACE to what FUNCTION makes of the form that reads it."
  (if (%variable-p place scope)
      `(setq ,place ,(funcall function place))
      (multiple-value-bind (temps forms stores setter getter) (get-setf-expansion place scope)
        (%with-temporaries temps forms (%store-form stores (funcall function getter) setter)))))

(defmacro setf (&rest pairs)
  "Store each value in PAIRS in the place before it."
  (let ((place (car pairs)) (value (car (cdr pairs))))
    (cond ((not pairs) nil)
          ((not (cdr pairs)) (%malformed %form))
          ((cdr (cdr pairs)) `(progn (setf ,place ,value) (setf ,@(cdr (cdr pairs)))))
          ((not (consp place)) `(setq ,place ,value))
          ((and (eq (car place) 'gethash) (%fits-p (cdr place) 2 nil))
           `(%puthash ,@(cdr place) ,value))
          ((%namep (%place-expander place %scope))
           `(,(%place-expander place %scope) ,@(cdr place) ,value))
          ((%field-p (car place)) `(,@place ,value))
          (t (%modify place %scope (lambda (old) value))))))

(defmacro psetf (&rest pairs)
  "Like SETF, but compute all the places and values before storing any."
  (labels ((expand (pairs setters)
             (cond ((not pairs) `(progn ,@(reverse setters) nil))
                   ((not (cdr pairs)) (%malformed %form))
                   (t (multiple-value-bind (temps forms stores setter)
                          (get-setf-expansion (car pairs) %scope)
                        (%with-temporaries
                         temps forms (%store-form stores (cadr pairs)
                                                  (expand (cddr pairs) (cons setter setters)))))))))
    (expand pairs nil)))

(defun %shift (places scope last-form)
  "Store in each of PLACES what the next holds. With a LAST-FORM, in a list, the last gets its
values and those of the first are returned; without one, the last gets those of the first."
  (let* ((parts (mapcar (lambda (place) (multiple-value-list (get-setf-expansion place scope)))
                        places))
         (getters (mapcar #'fifth parts))
         (form `(progn ,@(mapcar #'fourth parts) nil)))
    (mapc (lambda (part value) (setq form (%store-form (third part) value form)))
          (reverse parts)
          (reverse (append (cdr getters) (or last-form (list (car getters))))))
    (%with-temporaries (%apply 'append (mapcar #'first parts))
                       (%apply 'append (mapcar #'second parts))
                       (cond ((not last-form) form)
                             ((cdr (third (car parts)))
                              `(multiple-value-prog1 ,(car getters) ,form))
                             (t `(prog1 ,(car getters) ,form))))))

(defmacro shiftf (place next &rest more)
  "Move each value one place to the left, and return what the first place held."
  (if (and (not more) (%variable-p place %scope))
      `(prog1 ,place (setq ,place ,next)) ; *INPUT* needs this, and %SHIFT is slow to load
      (%shift (butlast (list* place next more)) %scope (last (cons next more)))))

(defmacro rotatef (&rest places)
  "Move each value one place to the left, and the first into the last place."
  (and places (%shift places %scope nil)))

(defun %step-form (operator place delta scope)
  (cond ((cdr delta) (%malformed `(,operator ,place ,@delta)))
        ((not (consp (car delta)))
         (%modify place scope (lambda (old) `(,operator ,old ,(if delta (car delta) 1)))))
        ((eq operator '+) (%modify place scope (lambda (old) `(+ ,@delta ,old))))
        (t (%modify-with operator place delta scope))))

(%deffamily ({name} {operator} {verb} {to}) ((incf + Add to) (decf - Subtract from))
  (defmacro {name} (place &rest delta)
    "{verb} DELTA, or one, {to} PLACE."
    (%step-form '{operator} place delta %scope)))

(defmacro push (item place)
  "Put ITEM at the front of the list in PLACE."
  (if (%variable-p place %scope)
      `(setq ,place (cons ,item ,place))
      (let ((new (%temp)))
        `(let ((,new ,item)) ,(%modify place %scope (lambda (old) `(cons ,new ,old)))))))

(defmacro pushnew (item place &rest options)
  "Like PUSH, unless the list holds ITEM already."
  (let ((new (%temp)))
    `(let ((,new ,item)) ,(%modify place %scope (lambda (old) `(adjoin ,new ,old ,@options))))))

(defmacro pop (place)
  "Take the first element off the list in PLACE, and return it."
  (if (%variable-p place %scope)
      `(%let (%popped) ((car ,place)) (progn (setq ,place (cdr ,place)) %popped))
      `(let ((%popped nil))
         ,(%modify place %scope (lambda (old) `(cdr (setq %popped ,old))))
         (car %popped))))

(defmacro remf (place key)
  "Take KEY out of the property list in PLACE, and return true if it was there."
  `(let ((%found nil))
     ,(%modify place %scope (lambda (old)
                              `(let ((%key ,key) (%list ,old))
                                 (setq %found (%find-key %list %key))
                                 (%remove-key %list %key))))
     (and %found t)))

(defmacro define-modify-macro (name parameters function &optional doc)
  "Define a macro that, like INCF, updates a place with FUNCTION."
  (let* ((rest (member '&rest parameters))
         (names (mapcar #'%first-atom (remove '&optional (ldiff parameters rest)))))
    `(%define-macro ,name (%place ,@parameters) ,doc
       (%modify-with ',function %place (list* ,@names ,(cadr rest)) %scope))))

(defun %modify-with (function place arguments scope)
  "ARGUMENTS are computed before the place is read, since they may change it."
  (let ((temps (%map (lambda (argument) (%temp)) arguments)))
    (%modify place scope (lambda (old) `(%let ,temps ,arguments (,function ,old ,@temps))))))

(defmacro defsetf (name updater &rest more)
  "Make calls of NAME places: by naming an updater, or with (parameters) (new) body."
  (if (%namep updater)
      (%setter-definition name `',updater (car more) %scope)
      (%setter-definition
       name
       `(lambda (%place %scope)
          (let ,(%map (lambda (store) `(,store (%temp))) (car more))
            (%call-expansion %place (list ,@(car more))
                             (lambda (%arguments)
                               (funcall ,(%macro-form name updater (cdr more))
                                        (cons ',name %arguments) %scope nil)))))
       (%docstring (cdr more))
       %scope)))

(defmacro define-setf-expander (name parameters &body body)
  "Make calls of NAME places. BODY returns the five values of GET-SETF-EXPANSION."
  (%setter-definition name
                      `(lambda (%place %scope)
                         (funcall ,(%macro-form name parameters body) %place %scope nil))
                      (%docstring body)
                      %scope))

(defun %setter-definition (name setter doc scope)
  `(progn ,@(unless (%library-p scope)
              `((%check-definable ',name nil) (%set-note ',name 'setf ,doc)))
          (%symbol-setter ',name ,setter)
          ',name))

(defun %nested-place (place scope arguments update read)
  "Expand a place inside PLACE. UPDATE and READ are functions of the old value and ARGUMENTS."
  (multiple-value-bind (temps forms stores setter getter) (get-setf-expansion place scope)
    (let ((new (%temp)) (names (mapcar (lambda (argument) (%temp)) arguments)))
      (values (append temps names) (append forms arguments) (list new)
              `(let ((,(car stores) ,(apply update new getter names))) ,setter ,new)
              (apply read getter names)))))

(define-setf-expander the (type place)
  (get-setf-expansion place %scope))

(define-setf-expander getf (place key &optional default)
  (%nested-place place %scope (list key default)
                 (lambda (new old key default) `(%put-key ,old ,key ,new))
                 (lambda (old key default) `(getf ,old ,key ,default))))

(%deffamily ({name} {deposit}) ((ldb dpb) (mask-field deposit-field))
  (define-setf-expander {name} (byte place)
    (%nested-place place %scope (list byte)
                   (lambda (new old byte) `({deposit} ,new ,byte ,old))
                   (lambda (old byte) `({name} ,byte ,old)))))

(define-setf-expander logbitp (index place)
  (%nested-place place %scope (list index)
                 (lambda (new old index) `(dpb (if ,new 1 0) (byte 1 ,index) ,old))
                 (lambda (old index) `(logbitp ,index ,old))))

(define-setf-expander values (&rest places)
  (let ((parts (mapcar (lambda (place) (multiple-value-list (get-setf-expansion place %scope)))
                       places)))
    ;; Each place gets one value, so any further store variables of its own are NIL.
    (values (loop for (temps nil stores) in parts append temps append (cdr stores))
            (loop for (nil forms stores) in parts append forms append (mapcar #'not (cdr stores)))
            (loop for (nil nil stores) in parts collect (or (car stores) (%temp)))
            `(values ,@(mapcar #'fourth parts))
            `(values ,@(mapcar #'fifth parts)))))

(define-setf-expander apply (function &rest arguments)
  (let ((new (%temp)) (temps (mapcar (lambda (argument) (%temp)) arguments)))
    (values temps arguments (list new)
            (if (member (cadr function) '(aref bit sbit))
                `(%apply #'%set-aref (append (list* ,@temps) (list ,new)))
                `(apply #'(setf ,(cadr function)) ,new ,@temps))
            `(apply ,function ,@temps))))
