;;;; Control: exits, CASE, simple iteration and equality.

(defun not (object)
  "Is OBJECT false?"
  (eq object nil))

(define-compiler-macro not (object) `(eq ,object nil))

(defun eq (a b)
  "Are A and B the same object?"
  (eq a b))

(defun eql (a b)
  "Are A and B the same object, or equal numbers of one type?"
  (eql a b))

(defun equal (a b)
  "Are A and B EQL, or lists, strings, bit vectors or pathnames with EQUAL contents?"
  (cond ((eq a b) t)
        ((consp a) (and (consp b) (equal (car a) (car b)) (equal (cdr a) (cdr b))))
        ((%missing-p (%kind a)) nil)
        ((stringp a) (and (stringp b) (equal (%simple a) (%simple b))))
        ((bit-vector-p a) (and (bit-vector-p b) (equalp a b)))
        ((pathnamep a) (and (pathnamep b) (equal (namestring a) (namestring b))))
        (t (eql a b))))

(defun equalp (a b)
  "Like EQUAL, but blind to case and to types of number, and looking into all containers."
  (cond ((eq a b) t)
        ((consp a) (and (consp b) (equalp (car a) (car b)) (equalp (cdr a) (cdr b))))
        ((numberp a) (and (numberp b) (= a b)))
        ((characterp a) (and (characterp b) (char-equal a b)))
        ((vectorp a) (and (vectorp b) (= (length a) (length b)) (every #'equalp a b)))
        ((arrayp a) (and (arrayp b)
                         (equal (array-dimensions a) (array-dimensions b))
                         (equalp (%data a) (%data b))))
        ((hash-table-p a) (and (hash-table-p b) (%same-table-p a b)))
        ((%structure-p a) (and (eq (%kind a) (%kind b)) (equalp a b)))
        (t (equal a b))))

(defmacro prog1 (first &body forms)
  "Run FIRST and then FORMS, and return the value of FIRST."
  (let ((value (%temp)))
    `(%let (,value) (,first) (progn ,@forms ,value))))

(defmacro prog2 (first second &body forms)
  "Run all the forms, and return the value of SECOND."
  `(progn ,first (prog1 ,second ,@forms)))

;;; Exits. A block that nothing can return from is left out, and one that no closure can return
;;; from lets a tail call leave it.

(defmacro block (name &body body)
  "Run BODY, from which (return-from NAME value) returns at once."
  (unless (or (%namep name) (eq name nil) (eq name t))
    (%program-error "The name of a block must be a symbol, and ~s is not." name))
  (if (%mentions-p (if name '(return-from) '(return return-from)) body '%exits)
      (let ((tag (%temp)))
        `(%let (,tag) ((cons nil nil))
           (,(if (%mentions-p '(lambda flet labels defun progv print-unreadable-object) body
                              '%macro)
                 '%catch
                 '%block)
            ,tag (%with ((%exit ,name ,tag)) ,@body))))
      (%progn body)))

(defmacro return-from (name &rest value)
  "Leave the block NAME with the values of VALUE."
  (let ((entry (%scope-entry '%exit name %scope)))
    (cond ((cdr value) (%malformed %form))
          (entry `(%throw ,(car (cdr (cdr entry))) ,(car value)))
          (t `(%program-error "There is no block named ~s to return from." ',name)))))

(defmacro return (&rest value)
  "Leave the block named NIL, which each loop has."
  `(return-from nil ,@value))

(defmacro tagbody (&body body)
  "Run BODY, in which a symbol or an integer is a tag that GO can jump to."
  (let ((tag (%temp)) (next (%temp)) (entries nil) (steps nil) (count 0))
    (dolist (item body)
      (cond ((consp item) (push `(when (<= ,next ,count) ,item) steps))
            ((or (not (or (symbolp item) (integerp item))) (find item entries :key #'second))
             (%program-error "~s cannot be a tag: each is a different symbol or integer." item))
            (t (push `(%tag ,item (%throw ,tag ,(incf count))) entries))))
    `(%let (,tag ,next) ((cons nil nil) 0)
       (%while (setq ,next (%catch ,tag (%with ,entries ,@(reverse steps) nil)))))))

(defmacro go (tag)
  "Jump to TAG in an enclosing TAGBODY."
  (or (third (%scope-entry '%tag tag %scope))
      `(%program-error "There is no tag named ~s to go to." ',tag)))

(defvar %*catches* nil
  "Each CATCH in force, innermost first, as a list of its tag.")

(defmacro catch (tag &body body)
  "Run BODY, from which (throw TAG value) returns at once."
  `(let ((%*catches* (cons (list ,tag) %*catches*)))
     (%catch (car %*catches*) ,(%progn body))))

(defmacro throw (tag form)
  "Leave the innermost CATCH of TAG with the values of FORM."
  `(%throw (%catcher ,tag) ,form))

(defun %catcher (tag)
  (or (assoc tag %*catches*)
      (%fail '%simple-control-error "attempt to THROW to a tag that does not exist: ~s" tag)))

(defmacro unwind-protect (form &body cleanup)
  "Run FORM, and then CLEANUP however FORM was left."
  `(%protect ,form ,(%progn cleanup)))

;;; Dispatch

(defun %key-test (keys)
  `(or ,@(%map (lambda (key) `(,(if (%missing-p (%kind key)) 'eq 'eql) %key ',key))
               (%listify keys))))

(defun %case-form (key clauses test)
  `(%let (%key) (,key)
     (cond ,@(%map (lambda (clause)
                     `(,(if (%memq (car clause) '(t otherwise)) t (funcall test (car clause)))
                       ,(%progn (cdr clause))))
                   clauses))))

(defmacro case (key &body clauses)
  "Run the first clause (keys form...) that lists KEY, or the clause for T or OTHERWISE."
  (dolist (clause (ldiff clauses (last clauses)))
    (when (%memq (car clause) '(t otherwise))
      (%program-error "The clause ~s must be the last in its CASE." clause)))
  (%case-form key clauses '%key-test))

(defmacro ecase (key &body clauses)
  "Like CASE, but it is an error if no clause lists KEY."
  (let ((clauses (%map (lambda (clause) (cons (%listify (car clause)) (cdr clause))) clauses)))
    `(case ,key
       ,@clauses
       (t (%case-failure %key 'ecase ',(apply #'append (%map 'car clauses)))))))

(defmacro ccase (place &body clauses)
  "Like ECASE, but the restart STORE-VALUE sets PLACE and tries again."
  (%correctable-case 'case place (%map (lambda (it) (cons (%listify (car it)) (cdr it))) clauses)
                     `(%case-failure %key 'ccase ',(mapcan (lambda (it) (copy-list (%listify it)))
                                                           (%map 'car clauses)))))

(defun %correctable-case (operator place clauses failure)
  `(labels ((%try ()
              (,operator ,place
                ,@clauses
                (t (setf ,place (restart-case ,failure (store-value (%new) %new)))
                   (%try)))))
     (%try)))

(defmacro typecase (key &body clauses)
  "Run the first clause (type form...) whose type KEY has."
  (%case-form key clauses (lambda (type) `(typep %key ',type))))

(defmacro etypecase (key &body clauses)
  "Like TYPECASE, but it is an error if KEY has none of the types."
  `(typecase ,key ,@clauses (t (%case-failure %key 'etypecase ',(%map 'car clauses)))))

(defmacro ctypecase (place &body clauses)
  "Like ETYPECASE, but the restart STORE-VALUE sets PLACE and tries again."
  (%correctable-case 'typecase place clauses
                     `(%case-failure %key 'ctypecase ',(%map 'car clauses))))

(defun %case-failure (key operator choices)
  (%misfit key (cons (if (%memq operator '(ecase ccase)) 'member 'or) choices)
           "~s fell through ~s expression. Wanted one of ~:s." key operator choices))

(defun %listify (object)
  (if (or (consp object) (not object)) object (list object)))

;;; Iteration

(defun %statements (body)
  "Return the forms of a loop's BODY, in a TAGBODY if there are tags among them."
  (let ((forms (%skip-declarations body)))
    (if (%member 'consp '%if-not nil forms) `((tagbody ,@forms)) forms)))

(defun %check-spec (spec form)
  (unless (and (consp (cdr spec)) (eq (cdr (cdr (cdr spec))) nil))
    (%malformed form)))

(defmacro dolist (spec &body body)
  "With SPEC as (variable list [result]), run BODY with the variable bound to each element."
  (%check-spec spec %form)
  (let ((rest (%temp)))
    `(block nil
       (%let (,rest) (,(car (cdr spec)))
         (progn (%while ,rest
                  (let ((,(car spec) (car ,rest))) ,@(%declarations body) ,@(%statements body))
                  (setq ,rest (cdr ,rest)))
                ,@(when (cdr (cdr spec))
                    `((let (,(car spec)) ,@(%declarations body) ,@(cdr (cdr spec))))))))))

(defmacro dotimes (spec &body body)
  "With SPEC as (variable count [result]), run BODY with the variable going up from zero."
  (%check-spec spec %form)
  (let ((count (%temp)) (variable (car spec)))
    `(block nil
       (let ((,count ,(car (cdr spec))) (,variable 0))
         ,@(%declarations body)
         ,@(unless (%library-p %scope)
             `((unless (%fixnump ,count) (%check-type ,count 'integer))))
         (%while (< ,variable ,count)
           ,@(%statements body)
           (setq ,variable (+ ,variable 1)))
         ,@(cdr (cdr spec))))))

(%deffamily ({name} {let} {setq} {how})
    ((do let psetq "in parallel") (do* let* setq "in turn"))
  (defmacro {name} (specs end &body body)
    "Run BODY until END's test is true, binding and stepping each (variable first next) {how}."
    (let ((specs (mapcar #'%listify specs)))
      (dolist (spec specs)
        (when (cdddr spec)
          (%malformed spec)))
      `(block nil
         ({let} ,(mapcar (lambda (spec) (list (car spec) (cadr spec))) specs)
           ,@(%declarations body)
           (%while (not ,(car end))
             ,@(%statements body)
             ({setq} ,@(mapcan (lambda (spec) (and (cddr spec) (list (car spec) (third spec))))
                               specs)))
           ,@(cdr end))))))

(%deffamily ({name} {let}) ((prog let) (prog* let*))
  (defmacro {name} (bindings &body body)
    "A {LET} around a TAGBODY, in a block named NIL."
    `(block nil ({let} ,bindings ,@(%declarations body) (tagbody ,@(%skip-declarations body))))))

(defmacro %collecting (&body body)
  "Run BODY, and return a list of what it gave to %COLLECT."
  `(let* ((%head (cons nil nil)) (%tail %head))
     ,@body
     (cdr %head)))

(defmacro %collect (item)
  `(%let (%cell) ((cons ,item nil)) (setq %tail (%set-cdr %tail %cell))))
